// Excel's workbooks: SpreadsheetML, of ECMA-376.

#include <array>
#include <charconv>
#include <climits>
#include <cstdint>
#include <cuchar>
#include <deque>
#include <filesystem>
#include <map>
#include <utility>

#include "cli/errors.h"
#include "cli/formats/workbook.h"
#include "cli/formats/xlsx_dates.h"
#include "cli/input/temporary_file.h"
#include "cli/input_limits.h"

namespace zipper::cli {
namespace {

constexpr std::size_t kMaxStyles = 1 << 20;
constexpr std::size_t kMaxSharedStrings = 1 << 24;
constexpr std::size_t kMaxListBytes = 16 << 20;

bool is_true(std::string_view attribute) { return attribute == "1" || attribute == "true"; }

// A character that XML cannot hold is written as _x000D_, and the underscore of such a text as _x005F_.
void decode_characters(std::string& text) {
  constexpr std::size_t kLength = 7;
  if (text.find("_x") == std::string::npos) return;
  std::string decoded;
  std::mbstate_t state{};
  for (std::string_view rest = text; !rest.empty();) {
    std::uint16_t unit = 0;
    if (!rest.starts_with("_x") || rest.size() < kLength || rest[kLength - 1] != '_' ||
        std::from_chars(&rest[2], &rest[kLength - 1], unit, 16).ptr != &rest[kLength - 1]) {
      decoded += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    std::array<char, MB_LEN_MAX> bytes{};
    const std::size_t size = std::c16rtomb(bytes.data(), unit, &state);
    if (size > bytes.size()) refuse_workbook(shown(rest.substr(0, kLength)) + " is no character");
    decoded.append(bytes.data(), size);
    rest.remove_prefix(kLength);
  }
  text.swap(decoded);
}

// Its text may be in runs of different fonts. A phonetic run is a reading aid, and no part of it.
std::string read_string(XmlReader& xml) {
  std::string text;
  for (const std::size_t depth = xml.depth(); xml.next_descendant(depth);) {
    if (xml.name() == "rPh") {
      xml.skip();
    } else if (xml.name() == "t") {
      xml.read_text(text);
    }
  }
  decode_characters(text);
  return text;
}

// The texts of all sheets, which cells give by number. Those that do not fit in memory are in a file.
class SharedStrings {
 public:
  void add(const std::string& text) {
    check_count(ends_.size() + 1, kMaxSharedStrings, "different texts");
    const std::size_t end = (ends_.empty() ? 0 : ends_.back()) + text.size();
    check_count(end, UINT32_MAX, "bytes of different texts");
    ends_.push_back(end);
    if (end <= kHeldBytes) {
      held_.reserve(kHeldBytes);
      held_ += text;
      return;
    }
    if (!rest_) rest_.emplace();
    rest_->append(text);
  }

  [[nodiscard]] std::string at(std::size_t index) const {
    if (index >= ends_.size()) refuse_workbook("a cell refers to a text that it lacks");
    const std::size_t start = index == 0 ? 0 : ends_[index - 1];
    if (!rest_ || ends_[index] <= held_.size()) return held_.substr(start, ends_[index] - start);
    std::string text(ends_[index] - start, '\0');
    rest_->read_at(start - held_.size(), text);
    return text;
  }

 private:
  static constexpr std::size_t kHeldBytes = 32 << 20;

  std::deque<std::uint32_t> ends_;
  std::string held_;
  std::optional<TemporaryFile> rest_;
};

struct Relation {
  std::string type;  // The last word of its address.
  std::string entry;
};
using Relations = std::map<std::string, Relation, std::less<>>;

// What the entry `from` refers to, by the ids that it uses.
Relations relations_of(ZipFile& zip, const std::filesystem::path& from) {
  XmlEntry list(zip, from.parent_path() / "_rels" / (from.filename().string() + ".rels"));
  check_count(list.size, kMaxListBytes, "bytes in a list of its entries");
  Relations relations;
  for (XmlReader& xml = list.xml; xml.next_child(1);) {
    const std::string_view type = xml.attribute("Type");
    relations[std::string(xml.attribute("Id"))] = {
        std::string(type.substr(type.rfind('/') + 1)),
        (from.parent_path() / xml.attribute("Target")).lexically_normal().relative_path()};
  }
  list.xml.finish();
  return relations;
}

std::string entry_of_type(const Relations& relations, std::string_view type) {
  for (const auto& [id, relation] : relations) {
    if (relation.type == type) return relation.entry;
  }
  return "";
}

// The column of a reference such as AB12.
std::size_t column_of(std::string_view reference) {
  std::size_t column = 0;
  for (const char letter : reference.substr(0, 4)) {
    if (letter < 'A' || letter > 'Z') break;
    column = column * 26 + (letter - 'A') + 1;
  }
  if (column == 0) refuse_workbook(shown(reference) + " names no cell");
  return column - 1;
}

class Xlsx final : public Workbook {
 public:
  explicit Xlsx(std::shared_ptr<ZipFile> zip) : zip_(std::move(zip)) {
    const std::string main = entry_of_type(relations_of(*zip_, ""), "officeDocument");
    if (main.empty() || main.ends_with(".bin")) throw Refusal("this is no .xlsx workbook", sqlstate::kNotSupported);
    const Relations relations = relations_of(*zip_, main);
    read_sheets(main, relations);
    if (const std::string name = entry_of_type(relations, "styles"); zip_->find(name)) read_styles(name);
    if (const std::string name = entry_of_type(relations, "sharedStrings"); zip_->find(name)) read_strings(name);
  }

  std::optional<Sheet> next_sheet() override {
    entry_.reset();
    if (sheets_done_ == sheets_.size()) return std::nullopt;
    return sheets_[sheets_done_++].first;
  }

  bool next_row(SheetRow& row) override {
    if (!entry_) open_sheet();
    XmlReader& xml = entry_->xml;
    while (has_rows_ && (has_rows_ = xml.next_child(2))) {
      const std::size_t number = count_in(xml.attribute("r"), rows_done_ + 1);
      if (number <= rows_done_) refuse_workbook("row " + std::to_string(number) + " is out of order");
      row.start((rows_done_ = number) - 1);
      for (std::size_t column = 0; xml.next_child(3);) {
        if (xml.name() != "c") continue;
        if (const std::string_view reference = xml.attribute("r"); !reference.empty()) column = column_of(reference);
        row.add(read_cell(xml, column++));
      }
      if (!row.cells.empty()) return true;
    }
    return false;
  }

  void finish() override {
    if (entry_) entry_->xml.finish();
  }
  void rewind() override { sheets_done_ = 0; }
  [[nodiscard]] double progress() const override { return entry_ ? entry_->progress() : 0; }

 private:
  void read_sheets(const std::string& name, const Relations& relations) {
    XmlEntry entry(*zip_, name);
    check_count(entry.size, kMaxListBytes, "bytes in its list of sheets");
    for (XmlReader& xml = entry.xml; xml.next_descendant(1);) {
      if (xml.name() == "fileVersion" && xml.attribute("appName") == "Calc") dates_ = DateSystem::k1899;
      if (xml.name() == "workbookPr" && is_true(xml.attribute("date1904"))) dates_ = DateSystem::k1904;
      if (xml.name() == "calcPr") is_uncalculated_ = is_true(xml.attribute("fullCalcOnLoad"));
      if (xml.name() != "sheet" || xml.depth() != 3) continue;
      const auto relation = relations.find(xml.attribute("id"));
      if (relation == relations.end() || relation->second.type != "worksheet") continue;
      const bool hidden = xml.attribute("state") == "hidden" || xml.attribute("state") == "veryHidden";
      sheets_.emplace_back(Sheet{std::string(xml.attribute("name")), hidden}, relation->second.entry);
      check_count(sheets_.size(), kMaxSheets, "sheets");
    }
    entry.xml.finish();
  }

  void read_styles(const std::string& name) {
    XmlEntry entry(*zip_, name);
    XmlReader& xml = entry.xml;
    std::map<std::size_t, NumberFormat> own;
    while (xml.next_child(1)) {
      const bool of_cells = xml.name() == "cellXfs";
      if (!of_cells && xml.name() != "numFmts") continue;
      while (xml.next_child(2)) {
        const std::size_t id = count_in(xml.attribute("numFmtId"), 0);
        if (of_cells) {
          formats_.push_back(own.contains(id) ? own[id] : built_in_format(id));
        } else {
          own[id] = format_of_code(xml.attribute("formatCode"));
        }
        check_count(formats_.size() + own.size(), kMaxStyles, "styles");
      }
    }
    xml.finish();
  }

  void read_strings(const std::string& name) {
    XmlEntry entry(*zip_, name);
    while (entry.xml.next_child(1)) {
      if (entry.xml.name() == "si") strings_.add(read_string(entry.xml));
    }
    entry.xml.finish();
  }

  void open_sheet() {
    entry_ = std::make_unique<XmlEntry>(*zip_, sheets_[sheets_done_ - 1].second);
    rows_done_ = 0;
    while ((has_rows_ = entry_->xml.next_child(1)) && entry_->xml.name() != "sheetData") {
    }
  }

  SheetCell read_cell(XmlReader& xml, std::size_t column) const {
    using enum SheetCell::Kind;
    const std::string type(xml.attribute("t"));
    const std::size_t style = count_in(xml.attribute("s"), 0);
    std::string text;
    std::optional<std::string> own_string;
    bool has_formula = false;
    bool has_value = false;
    while (xml.next_child(4)) {
      if (xml.name() == "f") {
        has_formula = true;
      } else if (xml.name() == "v") {
        has_value = true;
        xml.read_text(text);
      } else if (xml.name() == "is") {
        own_string = read_string(xml);
      }
    }
    if (own_string) return {kText, std::move(*own_string), column};
    if (type == "str" || type == "inlineStr") {
      decode_characters(text);
      return {has_formula && !has_value ? kUncalculated : kText, std::move(text), column};
    }
    text = std::string(trimmed(text));
    // A program that cannot calculate stores nothing or a zero, and asks the spreadsheet to do it.
    if (has_formula && (text.empty() || (is_uncalculated_ && text == "0"))) return {kUncalculated, "", column};
    if (text.empty() || type == "e") return {kError, std::move(text), column};
    if (type == "s") return {kText, strings_.at(count_in(text, 0)), column};
    if (type == "b") return {kText, is_true(text) ? "TRUE" : "FALSE", column};
    const NumberFormat format = style < formats_.size() ? formats_[style] : NumberFormat::kPlain;
    if (type == "d") return {kText, spell_iso_time(std::move(text), format != NumberFormat::kDate), column};
    if (!type.empty() && type != "n") refuse_workbook(shown(type) + " is no type of cell");
    if (format != NumberFormat::kPlain) {
      if (auto date = spell_serial(number_in(text), format, dates_)) return {kText, std::move(*date), column};
    }
    return {kNumber, spell_stored_number(text), column};
  }

  std::shared_ptr<ZipFile> zip_;
  std::vector<std::pair<Sheet, std::string>> sheets_;  // Each with its entry.
  DateSystem dates_ = DateSystem::k1900;
  bool is_uncalculated_ = false;
  std::vector<NumberFormat> formats_;  // By a cell's style.
  SharedStrings strings_;

  std::size_t sheets_done_ = 0;
  std::unique_ptr<XmlEntry> entry_;
  bool has_rows_ = false;
  std::size_t rows_done_ = 0;
};

}  // namespace

std::unique_ptr<Workbook> open_xlsx(std::shared_ptr<ZipFile> zip) { return std::make_unique<Xlsx>(std::move(zip)); }

}  // namespace zipper::cli
