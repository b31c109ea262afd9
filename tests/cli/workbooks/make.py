"""Writes the workbooks in this folder. They are committed, so that the tests need neither openpyxl nor LibreOffice.

They were made with openpyxl 3.1 and LibreOffice 7.4: run this here, with soffice on PATH.
"""
import pathlib
import subprocess
import tempfile
from datetime import date, datetime, time, timedelta

from openpyxl import Workbook
from openpyxl.comments import Comment
from openpyxl.utils.datetime import CALENDAR_MAC_1904

VALUES = [
    ("text", 'a, "b"\nc d \\ é  f'),
    ("tab", "a\tb"),
    ("digits", "007"),
    ("word", "NULL"),
    ("whole", 123456789012345),
    ("large", 1e20),
    ("small", 0.00000015),
    ("decimal", -1.1),
    ("percent", 0.125, "0.0%"),
    ("days", 45352, '0 "days"'),
    ("date", date(2024, 3, 1), "dd/mm/yy"),
    ("far", date(9999, 12, 31)),
    ("old", date(1900, 1, 1)),
    ("stamp", datetime(2024, 3, 1, 23, 59, 59)),
    ("midnight", datetime(2024, 3, 1)),
    ("fraction", datetime(2024, 3, 1, 8, 30, 0, 250000)),
    ("time", time(8, 30)),
    ("duration", timedelta(hours=36, minutes=5)),
    ("true", True),
    ("empty", None),
]


def workbook(epoch=None):
    book = Workbook()
    if epoch:
        book.epoch = epoch
    book.active.title = "Notes"
    book.active.append(["Nothing to load here"])

    sheet = book.create_sheet("Values")
    sheet.append(["All kinds of\nvalues"])
    sheet.merge_cells("A1:C1")
    sheet.append([])
    sheet.append(["k", "v", "w"])
    for key, value, *code in VALUES:
        sheet.append([key, value])
        if code:
            sheet.cell(sheet.max_row, 2).number_format = code[0]
    sheet["B4"].comment = Comment("No part of the value", "")
    sheet.append(["hidden", "same", "same"])
    sheet.row_dimensions[sheet.max_row].hidden = True
    sheet.append(["merged", "both"])
    sheet.merge_cells(start_row=sheet.max_row, end_row=sheet.max_row, start_column=2, end_column=3)
    sheet["H90"].number_format = "0.00"

    sheet = book.create_sheet("Formulas")
    sheet.append(["k", "v", "w"])
    for row in [("sum", "=1+2"), ("joined", '="a"&"b"'), ("test", "=1<2"), ("blank", '=""'), ("error", "=1/0")]:
        sheet.append(row)
    sheet.append(["later", "=DATE(2024,3,1)+1"])
    sheet.cell(sheet.max_row, 2).number_format = "yyyy-mm-dd"
    sheet.sheet_state = "hidden"
    return book


workbook().save("openpyxl.xlsx")
workbook(CALENDAR_MAC_1904).save("openpyxl_1904.xlsx")
with tempfile.TemporaryDirectory() as folder:
    for kind in ["xlsx", "ods"]:
        subprocess.run(["soffice", f"-env:UserInstallation=file://{folder}/profile", "--headless", "--convert-to", kind,
                        "--outdir", folder, "openpyxl.xlsx", "openpyxl_1904.xlsx"], check=True)
        for made in pathlib.Path(folder).glob(f"*.{kind}"):
            pathlib.Path(made.name.replace("openpyxl", "libreoffice")).write_bytes(made.read_bytes())
