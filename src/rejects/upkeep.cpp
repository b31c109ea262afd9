#include "rejects/upkeep.h"

#include "records/upkeep.h"
#include "records/writer.h"

namespace zipper {
namespace {

std::optional<Datum> member_of(PGFunction getter, Datum object, const char* name) {
  LOCAL_FCINFO(call, 2);
  InitFunctionCallInfoData(*call, nullptr, 2, InvalidOid, nullptr, nullptr);
  call->args[0] = {object, false};
  call->args[1] = {CStringGetTextDatum(name), false};
  const Datum member = getter(call);
  return call->isnull ? std::nullopt : std::optional(member);
}

// Without case and punctuation, so that "2020/1/02" and a uuid in braces keep what they share with the key.
const char* letters_and_digits(std::string_view text) {
  char* kept = make_array<char>(text.size() + 1);
  char* next = kept;
  for (const unsigned char each : text) {
    if (isalnum(each) != 0 || IS_HIGHBIT_SET(each)) *next++ = static_cast<char>(pg_ascii_tolower(each));
  }
  return kept;
}

// As "7x" and "7.0" do key 7, and a row with a NULL tenant does the key of any tenant that has its id.
bool resembles(const Table& table, Datum data, Row key) {
  return std::ranges::any_of(table.key.columns(), [&](const KeyColumn& column) {
    const std::optional<Datum> given = member_of(jsonb_object_field_text, data, column.name);
    return given && strstr(letters_and_digits(TextDatumGetCString(*given)),
                           letters_and_digits(column.text(key.values[column.index]))) != nullptr;
  });
}

}  // namespace

// A record without a key is filed under the first slot.
void erase_keyless_rejects(const Table& table, Row key) {
  BatchRewriter rewriter(table);
  const Row own = make_row(table.width());
  for (const BatchGroup group : BatchScan::groups(table.oid, RecordKind::kReject)) {
    BatchScan scan = BatchScan::of_group(table.oid, RecordKind::kReject, group);
    for (const Batch& batch : scan.list()) {
      if (batch.first_slot != 0) continue;
      rewriter.filter(batch, read_batch(batch), [&](const RecordReader& reader, std::size_t record, bool& removes) {
        const std::optional<Datum> data = reader.records().value(Field::kData, record, JSONBOID);
        removes = data && reader.read_key(record, own) != table.key.all() && resembles(table, *data, key);
      });
    }
  }
  rewriter.close();
  CommandCounterIncrement();
}

void rename_in_rejects(Oid relation, const char* from, const char* to) {
  const std::string_view blame = psprintf("column \"%s\" of key ", from);
  change_batches(relation, RecordKind::kReject, [&](Batch& /*batch*/, RecordSet& records, bool& is_changed) {
    for (std::size_t record = 0; record < records.size(); ++record) {
      const std::optional<Datum> data = records.value(Field::kData, record, JSONBOID);
      const std::optional<Datum> value = data ? member_of(jsonb_object_field, *data, from) : std::nullopt;
      if (!data || !value) continue;
      is_changed = true;
      Datum changed = DirectFunctionCall2(jsonb_delete, *data, CStringGetTextDatum(from));
      if (to != nullptr) {
        Datum name = CStringGetTextDatum(to);
        changed = DirectFunctionCall4(jsonb_set, changed, array_parameter(TEXTOID, {&name, 1}).value, *value,
                                      BoolGetDatum(true));
      }
      records.set(Field::kData, record, JSONBOID, changed);
      const char* reason = records.text(Field::kReason, record);
      if (reason == nullptr || !std::string_view(reason).starts_with(blame)) continue;
      records.set(Field::kReason, record,
                  to != nullptr ? psprintf("column \"%s\" of key %s", to, reason + blame.size())
                                : psprintf("column \"%s\", which has since been dropped, had a bad value", from));
    }
  });
}

}  // namespace zipper
