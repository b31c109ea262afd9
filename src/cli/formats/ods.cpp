// LibreOffice's workbooks: spreadsheets of OpenDocument. All sheets are in one entry, one after the other.

#include <algorithm>
#include <cmath>
#include <regex>
#include <set>
#include <utility>

#include "cli/formats/workbook.h"
#include "cli/input_limits.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

// Such as PT36H05M00S, which is also how a time of day is stored.
std::string spell_duration(const std::string& text) {
  static const std::regex form(
      R"((-)?P(?:(\d{1,7})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9}(?:\.\d{1,30})?)S)?)?)");
  std::smatch match;
  if (!std::regex_match(text, match, form)) refuse_workbook(shown(text) + " is no time");
  const auto part = [&](std::size_t group) { return match[group].matched ? number_in(match.str(group)) : 0; };
  const double seconds = ((part(2) * 24 + part(3)) * 60 + part(4)) * 60 + part(5);
  return spell_time(std::llround(match[1].matched ? -seconds * 1000 : seconds * 1000), TimeUnit::kMilli);
}

void read_paragraph(XmlReader& xml, std::string& out) {
  for (const std::size_t depth = xml.depth(); xml.step(depth);) {
    if (xml.kind() == XmlReader::Step::kText) append_bounded(out, xml.text());
    if (xml.kind() != XmlReader::Step::kOpen) continue;
    const std::string_view name = xml.name();
    if (name == "s") {
      append_bounded(out, std::string(std::min(count_in(xml.attribute("c"), 1), (kMaxCellMebibytes << 20U) + 1), ' '));
    } else if (name == "tab" || name == "line-break") {
      append_bounded(out, name == "tab" ? "\t" : "\n");
    } else if (name == "annotation" || name == "note" || name == "ruby-text") {
      xml.skip();
    }
  }
}

// What the cell shows, if it has a paragraph. Those of a comment or a drawing lie deeper.
std::optional<std::string> read_shown(XmlReader& xml) {
  std::optional<std::string> text;
  for (const std::size_t depth = xml.depth(); xml.next_child(depth);) {
    if (xml.name() != "p" && xml.name() != "h") continue;
    if (text) {
      append_bounded(*text, "\n");
    } else {
      text.emplace();
    }
    read_paragraph(xml, *text);
  }
  return text;
}

SheetCell read_cell(XmlReader& xml) {
  using enum SheetCell::Kind;
  // LibreOffice marks an error in an attribute of its own, beside the standard's.
  const std::string type(xml.attribute("value-type", "error"));
  const bool is_number = type == "float" || type == "percentage" || type == "currency";
  std::string value(xml.attribute(is_number ? "value" : type + "-value"));
  const bool has_formula = !xml.attribute("formula").empty();
  std::optional<std::string> shown = read_shown(xml);
  if (value.empty()) {
    if (has_formula && !shown && type != "string") return {kUncalculated, ""};
    return {type == "error" ? kError : kText, std::move(shown).value_or("")};
  }
  // A formula's truth value may be stored as a number.
  if (is_number && ((value == "1" && shown == "TRUE") || (value == "0" && shown == "FALSE"))) return {kText, *shown};
  if (is_number) return {kNumber, spell_stored_number(trimmed(value))};
  if (type == "boolean") return {kText, value == "true" || value == "1" ? "TRUE" : "FALSE"};
  if (type == "time") return {kText, spell_duration(value)};
  if (type == "date") return {kText, spell_iso_time(std::move(value), shown && shown->find(':') != std::string::npos)};
  return {kText, std::move(value)};
}

class Ods final : public Workbook {
 public:
  explicit Ods(std::shared_ptr<ZipFile> zip) : zip_(std::move(zip)) {}

  std::optional<Sheet> next_sheet() override {
    if (!entry_) entry_ = std::make_unique<XmlEntry>(*zip_, "content.xml");
    XmlReader& xml = entry_->xml;
    for (std::string style; xml.next_descendant(1);) {
      if (xml.name() == "style") style = clipped(xml.attribute("name"), kMaxNameBytes);
      if (xml.name() == "table-properties" && xml.attribute("display") == "false") {
        hidden_styles_.insert(style);
        check_count(hidden_styles_.size(), kMaxSheets, "sheets");
      }
      if (xml.name() != "table" || xml.depth() != kSheetDepth) continue;
      has_rows_ = true;
      rows_done_ = 0;
      check_count(++sheets_done_, kMaxSheets, "sheets");
      return Sheet{std::string(clipped(xml.attribute("name"), kMaxNameBytes)),
                   hidden_styles_.contains(xml.attribute("style-name"))};
    }
    return std::nullopt;
  }

  bool next_row(SheetRow& row) override {
    XmlReader& xml = entry_->xml;
    // Rows may be in groups.
    while (has_rows_ && (has_rows_ = xml.next_descendant(kSheetDepth))) {
      if (xml.name() == "shapes") {
        xml.skip();
      } else if (xml.name() == "table-row") {
        read_row(xml, row);
        if (!row.cells.empty()) return true;
      }
    }
    return false;
  }

  void finish() override { entry_->xml.finish(); }
  void rewind() override {
    entry_.reset();
    sheets_done_ = 0;
  }
  [[nodiscard]] double progress() const override { return entry_ ? entry_->progress() : 0; }

 private:
  // Below document-content, body and spreadsheet.
  static constexpr std::size_t kSheetDepth = 4;
  static constexpr std::size_t kMaxNameBytes = 1024;

  void read_row(XmlReader& xml, SheetRow& row) {
    row.start(rows_done_, count_in(xml.attribute("number-rows-repeated"), 1));
    rows_done_ += row.repeat;
    std::size_t column = 0;
    for (const std::size_t depth = xml.depth(); xml.next_child(depth);) {
      if (!xml.name().ends_with("table-cell")) continue;
      const std::size_t repeat = count_in(xml.attribute("number-columns-repeated"), 1);
      if (repeat == 0 || row.repeat == 0) refuse_workbook("a cell is repeated no times");
      SheetCell cell = read_cell(xml);
      cell.column = std::exchange(column, column + repeat);
      cell.repeat = repeat;
      row.add(std::move(cell));
    }
  }

  std::shared_ptr<ZipFile> zip_;
  std::unique_ptr<XmlEntry> entry_;
  std::set<std::string, std::less<>> hidden_styles_;
  std::size_t sheets_done_ = 0;
  bool has_rows_ = false;
  std::size_t rows_done_ = 0;
};

}  // namespace

std::unique_ptr<Workbook> open_ods(std::shared_ptr<ZipFile> zip) { return std::make_unique<Ods>(std::move(zip)); }

}  // namespace zipper::cli
