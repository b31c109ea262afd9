#include "citus/text_rows.h"

#include "pg/types.h"

namespace zipper {
namespace {

std::pair<Row, int> open_texts(Datum texts) {
  Row row{};
  int count = 0;
  deconstruct_array(DatumGetArrayTypeP(texts), TEXTOID, -1, false, TYPALIGN_INT, &row.values, &row.nulls, &count);
  return {row, count};
}

// COPY's callback takes no argument of ours.
std::string_view unread;

int read_lines(void* into, int /*at_least*/, int at_most) {
  const std::size_t count = unread.copy(static_cast<char*>(into), at_most);
  unread.remove_prefix(count);
  return static_cast<int>(count);
}

}  // namespace

Datum write_texts(std::span<const Parameter> values) {
  int count = static_cast<int>(values.size());
  const Row texts = make_row(count);
  const int level = use_portable_output();
  for (int index = 0; index < count; ++index) {
    if (values[index].is_null) continue;
    texts.set(index, {CStringGetTextDatum(print_value(values[index].type, values[index].value)), false});
  }
  restore_settings(level);
  int first = 1;
  return PointerGetDatum(
      construct_md_array(texts.values, texts.nulls, 1, &count, &first, TEXTOID, -1, false, TYPALIGN_INT));
}

Row read_texts(Datum texts, std::span<const Oid> types) {
  const auto [row, count] = open_texts(texts);
  if (count != std::ssize(types)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("got %d values in place of %zu", count, types.size()),
            errhint("Install the same release of zipper on every node."));
  }
  for (std::size_t column = 0; column < types.size(); ++column) {
    if (row.nulls[column]) continue;
    row.values[column] = ValueParser(types[column]).parse(TextDatumGetCString(row.values[column]));
  }
  return row;
}

Vector<Parameter> as_parameters(Datum texts) {
  const auto [row, count] = open_texts(texts);
  Vector<Parameter> parameters;
  for (int index = 0; index < count; ++index) parameters.push_back({TEXTOID, row.values[index], row.nulls[index]});
  return parameters;
}

void append_copy_value(StringInfo line, const char* value, char ending) {
  if (value == nullptr) appendStringInfoString(line, "\\N");
  for (; value != nullptr; ++value) {
    const std::size_t plain = strcspn(value, "\\\t\n\r");
    appendBinaryStringInfo(line, value, static_cast<int>(plain));
    value += plain;
    if (*value == '\0') break;
    appendStringInfo(line, "\\%03o", *value);
  }
  appendStringInfoCharMacro(line, ending);
}

void copy_lines(Oid relation, const Names& columns, const char* lines) {
  Relation opened = table_open(relation, RowExclusiveLock);
  ParseState* parser = make_parsestate(nullptr);
  addRangeTableEntryForRelation(parser, opened, RowExclusiveLock, nullptr, false, false);
  List* names = NIL;
  for (const char* column : columns) names = lappend(names, makeString(pstrdup(column)));
  auto* encoding = reinterpret_cast<Node*>(makeString(pstrdup(GetDatabaseEncodingName())));
  unread = lines;
  CopyFromState copy = BeginCopyFrom(parser, opened, nullptr, nullptr, false, read_lines, names,
                                     lappend(NIL, makeDefElem(pstrdup("encoding"), encoding, -1)));
  CopyFrom(copy);
  EndCopyFrom(copy);
  table_close(opened, NoLock);
}

}  // namespace zipper
