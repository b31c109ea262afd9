// The text is that of a text[]: the number of records, and then for each series its label, its type's schema and name,
// whether it is an array of that type, one letter for each cell (none if all have values), and the values. A column's
// label is its name after a dot. These are the keys 7 and 8, both seen on day 3:
//
//   {2,  -1,pg_catalog,int4,"","",7,8,  1,pg_catalog,int8,"","",3,3}
#include "records/batch_text.h"

#include "catalog/key.h"
#include "pg/attempt.h"
#include "pg/sql.h"
#include "pg/types.h"

namespace zipper {
namespace {

// In the order of Cell.
constexpr std::string_view kCellLetters = "-nvx";
constexpr const char* kArrayWord = "array";
constexpr int32 kMostRecords = 1 << 16;

[[noreturn]] void refuse_text() {
  ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
          errmsg("invalid input syntax for a batch of zipper's records"));
}

// The text of money, xml and arrays depends on more settings than that of other values.
int use_portable_values() {
  const int level = use_portable_output();
  for (const auto& [name, value] : {std::pair{"lc_monetary", "C"}, {"xmloption", "content"}, {"array_nulls", "on"}}) {
    set_until_restored(name, value);
  }
  return level;
}

void add_type(Vector<Datum>& words, Oid type) {
  // An array type's own name is chosen by the server, and may be another after a restore.
  const Oid element = get_element_type(type);
  const bool is_array = OidIsValid(element) && get_array_type(element) == type;
  HeapTuple tuple = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(is_array ? element : type));
  const auto* form = tuple != nullptr ? reinterpret_cast<Form_pg_type>(GETSTRUCT(tuple)) : nullptr;
  words.push_back(CStringGetTextDatum(form != nullptr ? get_namespace_name(form->typnamespace) : ""));
  words.push_back(CStringGetTextDatum(form != nullptr ? NameStr(form->typname) : ""));
  words.push_back(CStringGetTextDatum(is_array ? kArrayWord : ""));
}

void add_series(Vector<Datum>& words, const Series& series, std::size_t count) {
  const Label label = series.label;
  words.push_back(CStringGetTextDatum(label.number == 0 ? psprintf(".%s", label.name) : psprintf("%d", label.number)));
  add_type(words, series.type);
  char* cells = make_array<char>(count + 1);
  for (std::size_t record = 0; record < count; ++record)
    cells[record] = kCellLetters[static_cast<std::size_t>(series.cell(record))];
  words.push_back(CStringGetTextDatum(strspn(cells, "v") == count ? "" : cells));
  if (!OidIsValid(series.type)) return;

  FmgrInfo output;
  fmgr_info(output_function(series.type), &output);
  for (std::size_t record = 0; record < count; ++record) {
    if (series.cell(record) != Cell::kValue) continue;
    char* text = OutputFunctionCall(&output, series.value(record));
    words.push_back(CStringGetTextDatum(text));
    pfree(text);
  }
}

// A user's type may have changed, and the text of these built-in ones names an object that may be gone.
bool may_refuse_own_text(Oid type) {
  constexpr std::array kNaming{ACLITEMOID,       REGCLASSOID,     REGCOLLATIONOID, REGCONFIGOID,
                               REGDICTIONARYOID, REGNAMESPACEOID, REGOPEROID,      REGOPERATOROID,
                               REGPROCOID,       REGPROCEDUREOID, REGROLEOID,      REGTYPEOID};
  const Oid element = get_element_type(type);
  return type >= FirstNormalObjectId ||
         std::ranges::count(kNaming, static_cast<int>(OidIsValid(element) ? element : type)) > 0;
}

class Parser {
 public:
  explicit Parser(const char* text)
      : words_(elements_of(OidInputFunctionCall(F_ARRAY_IN, const_cast<char*>(text), TEXTOID, -1))) {}

  RecordSet& parse() {
    const int32 count = pg_strtoint32(word());
    if (count < 0 || count > kMostRecords) refuse_text();
    records_.add_records(count);
    while (!words_.empty()) {
      CHECK_FOR_INTERRUPTS();
      const Label label = read_label();
      read_values(records_.add_series(label, read_type()));
    }
    return records_;
  }

 private:
  char* word() {
    if (words_.empty()) refuse_text();
    return TextDatumGetCString(std::exchange(words_, words_.subspan(1)).front());
  }

  Label read_label() {
    const char* text = word();
    if (*text == '.') return Label::of_column(text + 1);
    const int number = pg_strtoint32(text);
    if (number == 0 || number < -kMaxKeyColumns || number >= kMostFields) refuse_text();
    return {number};
  }

  Oid read_type() {
    const Oid schema = get_namespace_oid(word(), true);
    const Oid type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(word()), ObjectIdGetDatum(schema));
    const bool is_array = *word() != '\0';
    if (!OidIsValid(type) || get_typtype(type) == TYPTYPE_PSEUDO) return InvalidOid;
    return is_array ? get_array_type(type) : type;
  }

  void read_values(Series& series) {
    const std::string_view cells = word();
    if (!cells.empty() &&
        (cells.size() != records_.size() || cells.find_first_not_of(kCellLetters) != std::string_view::npos))
      refuse_text();
    Vector<uint32> given;
    for (uint32 record = 0; record < records_.size(); ++record) {
      const Cell cell = cells.empty() ? Cell::kValue : static_cast<Cell>(kCellLetters.find(cells[record]));
      series.set(record, cell == Cell::kValue ? Cell::kLost : cell, cell == Cell::kValue ? CStringGetDatum(word()) : 0);
      if (cell == Cell::kValue) given.push_back(record);
    }
    if (!OidIsValid(series.type)) return;

    const ValueParser parser(series.type);
    const auto parse_one = [&](std::size_t index) {
      const uint32 record = given[index];
      series.set(record, Cell::kValue, parser.parse(DatumGetCString(series.value(record))));
    };
    if (may_refuse_own_text(series.type)) return attempt_each(given.size(), parse_one);
    for (std::size_t index = 0; index < given.size(); ++index) parse_one(index);
  }

  std::span<Datum> words_;
  RecordSet& records_ = *make<RecordSet>();
};

}  // namespace

const char* batch_to_text(const RecordSet& records) {
  const int level = use_portable_values();
  Vector<Datum> words;
  words.push_back(CStringGetTextDatum(psprintf("%zu", records.size())));
  for (const Series* series : records.series()) add_series(words, *series, records.size());
  restore_settings(level);
  const Datum array = array_parameter(TEXTOID, words).value;
  for (const Datum word : words) pfree(DatumGetPointer(word));
  return OidOutputFunctionCall(F_ARRAY_OUT, array);
}

RecordSet& batch_from_text(const char* text) {
  const int level = use_portable_values();
  RecordSet& records = Parser(text).parse();
  restore_settings(level);
  return records;
}

}  // namespace zipper
