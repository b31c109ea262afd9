#include "merge/sent_rows.h"

#include "merge/filter_setting.h"
#include "merge/value_forms.h"
#include "pg/call.h"
#include "pg/copy_messages.h"
#include "pg/handover.h"
#include "pg/types.h"

namespace zipper {
namespace {

Handover<Oid> expected;

struct SentColumn {
  int position;  // among the wanted columns, or kNoColumn
  Oid type;
  int32 modifier;
  const ValueParser* parser;
};

Vector<SentColumn> columns_of(Oid source, TupleDesc wanted) {
  Relation relation = relation_open(source, AccessShareLock);
  Vector<SentColumn> columns;
  for (int column = 0; column < RelationGetNumberOfAttributes(relation); ++column) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(relation), column);
    if (attribute.attisdropped) continue;
    columns.push_back({find_column(wanted, NameStr(attribute.attname)), attribute.atttypid, attribute.atttypmod,
                       make<ValueParser>(attribute.atttypid, attribute.atttypmod)});
  }
  relation_close(relation, NoLock);
  return columns;
}

void require_format(bool holds) {
  if (!holds) ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION), errmsg("the client has sent a malformed row"));
}

std::string_view take_bytes(std::string_view& message, std::size_t size) {
  require_format(size <= message.size());
  const std::string_view bytes(message.data(), size);
  message.remove_prefix(size);
  return bytes;
}

template <typename Number>
Number take_number(std::string_view& message) {
  Number number{};
  memcpy(&number, take_bytes(message, sizeof number).data(), sizeof number);
  return number;
}

// Every server encoding has these characters as they are.
bool is_ascii(std::string_view text) {
  uint8 others = 0;
  for (const uint8 byte : text) others |= byte | static_cast<uint8>(byte - 1);
  return !IS_HIGHBIT_SET(others);
}

Datum read_text(std::string_view text, const SentColumn& sent) {
  const char* own =
      is_ascii(text) ? text.data() : pg_any_to_server(text.data(), static_cast<int>(text.size()), PG_UTF8);
  if (own != text.data()) text = own;
  if (sent.type == TEXTOID) return PointerGetDatum(cstring_to_text_with_len(own, static_cast<int>(text.size())));
  return sent.parser->parse(pnstrdup(own, text.size()));
}

void read_value(std::string_view& message, const SentColumn& sent, Row into) {
  const auto tag = take_number<core::ValueTag>(message);
  const bool is_wanted = sent.position != kNoColumn;
  if (tag == core::ValueTag::kWord) {
    const auto word = take_number<uint64>(message);
    require_format(sent.modifier < 0);
    if (is_wanted) into.set(sent.position, not_null(value_of(word, sent.type)));
  } else if (tag == core::ValueTag::kText) {
    const std::string_view text = take_bytes(message, take_number<uint32>(message));
    if (is_wanted) into.set(sent.position, not_null(read_text(text, sent)));
  } else {
    require_format(tag == core::ValueTag::kNull);
    if (is_wanted) into.set(sent.position, kNull);
  }
}

}  // namespace

bool expect_sent_rows(const Table& table) {
  if (!core::kHasValueForms || filter_use() == FilterUse::kOff) return false;
  for (const ListCell cell : cells(find_all_inheritors(table.oid, AccessShareLock, nullptr))) {
    Relation relation = table_open(cell.oid_value, NoLock);
    const bool has_pages = RELKIND_HAS_STORAGE(relation->rd_rel->relkind) && RelationGetNumberOfBlocks(relation) > 0;
    table_close(relation, NoLock);
    if (has_pages) return false;
  }
  expected.leave([&] { return make<Oid>(table.oid); });
  return true;
}

bool take_sent_rows(const Table& table) {
  return expected.peek() != nullptr && *expected.peek() == table.oid && expected.take() != nullptr;
}

void receive_rows(Oid source, TupleDesc wanted, Callback<Row> visit) {
  const Vector<SentColumn> columns = columns_of(source, wanted);
  const Row row = make_row(wanted->natts);
  MemoryContext scratch = make_context();
  StringInfoData message;
  initStringInfo(&message);
  begin_copy_in();
  while (receive_copy_data(&message)) {
    for (std::string_view rest(message.data, message.len); !rest.empty();) {
      in_scratch(scratch, [&] {
        for (const SentColumn& sent : columns) read_value(rest, sent, row);
        visit(row);
      });
    }
  }
  MemoryContextDelete(scratch);
}

}  // namespace zipper
