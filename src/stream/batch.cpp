#include "stream/batch.h"

#include "pg/types.h"

namespace zipper {
namespace {

using Kind = StreamedChange::Kind;

class BatchParser {
 public:
  BatchParser(const Table& history, const Names& names, std::string_view batch) : history_(history), rest_(batch) {
    for (const char* name : names) {
      const Column* column = history.find_column(name);
      if (column == nullptr || !(column->is_data() || column->kind == ColumnKind::kKey)) {
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("history \"%s\" has no column \"%s\" that its stream can fill", history.name, name),
                errhint("If the column was renamed or dropped here, put it back. A history follows its source."));
      }
      const FormData_pg_attribute& attribute = history.attribute(column->index);
      fields_.push_back(make<Field>(Field{column, ValueParser(attribute.atttypid, attribute.atttypmod)}));
    }
  }

  Vector<StreamedChange> parse() {
    Vector<StreamedChange> changes;
    const Signature* signature = nullptr;
    while (!rest_.empty()) {
      CHECK_FOR_INTERRUPTS();
      const char letter = take(1).front();
      if (letter == 'S') {
        signature = take_signature(signature);
        continue;
      }
      const bool follows_deletion = !changes.empty() && changes.back().kind == Kind::kDeletion;
      require(signature != nullptr &&
              (letter == 'I' || letter == 'U' || letter == 'D' || (letter == 'M' && follows_deletion)));
      changes.push_back(take_change(static_cast<Kind>(letter), signature));
    }
    return changes;
  }

 private:
  struct Field {
    const Column* column;
    ValueParser parser;
  };

  void require(bool is_sound) const {
    if (is_sound) return;
    ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
            errmsg("the batch of changes for history \"%s\" is malformed", history_.name));
  }

  std::string_view take(std::size_t bytes) {
    require(bytes <= rest_.size());
    const std::string_view taken(rest_.data(), bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  uint64 take_number(std::size_t bytes) {
    uint64 number = 0;
    for (const char byte : take(bytes)) number = number << BITS_PER_BYTE | static_cast<unsigned char>(byte);
    return number;
  }

  // nullptr for NULL.
  char* take_text() {
    const char form = take(1).front();
    if (form == 'n') return nullptr;
    require(form == 't');
    const std::string_view bytes = take(take_number(sizeof(uint32)));
    char* text = make_array<char>(bytes.size() + 1);
    std::ranges::copy(bytes, text);
    return pg_any_to_server(text, static_cast<int>(bytes.size()), PG_UTF8);
  }

  const Signature* take_signature(const Signature* previous) {
    const auto instant = static_cast<TimestampTz>(take_number(sizeof(TimestampTz)));
    require(IS_VALID_TIMESTAMP(instant));
    const Time at = history_.calendar.time_of(instant);
    require(previous == nullptr || previous->at <= at);
    history_.calendar.require_writable(at);
    const char* actor = take_text();
    return make<Signature>(Signature{at, actor, take_text()});
  }

  StreamedChange take_change(Kind kind, const Signature* signature) {
    StreamedChange change{kind, signature, make_row(history_.width()), {}};
    for (Field* field : fields_) {
      const int index = field->column->index;
      if (rest_.starts_with('u')) {
        take(1);
        change.unchanged.push_back(*field->column);
      } else if (char* text = take_text()) {
        change.row.set(index, {field->parser.parse(text), false});
      }
    }
    history_.require_key(change.row);
    return change;
  }

  const Table& history_;
  std::string_view rest_;
  Vector<Field*> fields_;
};

}  // namespace

Vector<StreamedChange> read_streamed_changes(const Table& history, const Names& columns, std::string_view batch) {
  return BatchParser(history, columns, batch).parse();
}

}  // namespace zipper
