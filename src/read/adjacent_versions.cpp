#include "read/adjacent_versions.h"

#include "catalog/query.h"
#include "read/in_force.h"
#include "read/key_sql.h"

namespace zipper {
namespace {

uint64 stir(uint64 hash, uint64 value) {
  constexpr uint64 kGoldenRatio = 0x9e3779b97f4a7c15;
  hash = (hash ^ value) * kGoldenRatio;
  return hash ^ (hash >> 32);
}

uint64 word_at(const char* bytes) {
  uint64 word = 0;
  memcpy(&word, bytes, sizeof(word));
  return word;
}

// Most values are short, and a call of datum_image_hash for each would cost as much as the scan.
uint64 stir_bytes(uint64 hash, const char* bytes, std::size_t size) {
  hash = stir(hash, size);
  if (size < sizeof(uint64)) {
    uint64 word = 0;
    for (const char byte : std::span(bytes, size)) word = word << BITS_PER_BYTE | static_cast<unsigned char>(byte);
    return stir(hash, word);
  }
  const char* last = bytes + size - sizeof(uint64);
  for (; bytes < last; bytes += sizeof(uint64)) hash = stir(hash, word_at(bytes));
  return stir(hash, word_at(last));
}

// Arrays, ranges and composites all get one hash, which leaves it to the join to tell them apart.
uint32 hash_by_value(Oid type, Datum value) {
  if (type == NUMERICOID) return DatumGetUInt32(DirectFunctionCall1(hash_numeric, value));
  if (type == FLOAT4OID) return DatumGetUInt32(DirectFunctionCall1(hashfloat4, value));
  if (type == FLOAT8OID) return DatumGetUInt32(DirectFunctionCall1(hashfloat8, value));
  return type == JSONBOID ? DatumGetUInt32(DirectFunctionCall1(jsonb_hash, value)) : 0;
}

// Equal for rows whose values are the same, however those are stored.
uint32 digest_of(std::span<const Column> columns, Row row) {
  uint64 digest = 0;
  for (const Column& column : columns) {
    const Datum value = row.values[column.index];
    if (row.nulls[column.index]) {
      digest = stir(digest, PG_UINT64_MAX / 3);
    } else if (OidIsValid(column.value_type)) {
      digest = stir(digest + 1, hash_by_value(column.value_type, value));
    } else if (column.by_value) {
      digest = stir(digest + 1, std::rotr(value << (BITS_PER_BYTE * (sizeof(Datum) - column.length)), 32));
    } else if (column.length == -1) {
      auto* whole = reinterpret_cast<varlena*>(DatumGetPointer(value));
      if (VARATT_IS_COMPRESSED(whole) || VARATT_IS_EXTERNAL(whole)) whole = pg_detoast_datum_packed(whole);
      digest = stir_bytes(digest + 1, VARDATA_ANY(whole), VARSIZE_ANY_EXHDR(whole));
    } else {
      digest = stir_bytes(digest + 1, DatumGetPointer(value), datumGetSize(value, false, column.length));
    }
  }
  return static_cast<uint32>(digest);
}

}  // namespace

// A start or an end.
struct AdjacentVersions::Boundary {
  Time at;
  int64 key;  // an integer key itself, or else the size of the packed one that follows
  uint32 digest;
  uint32 hash : 31;
  uint32 is_end : 1;

  const char* packed_key() const { return reinterpret_cast<const char*>(this + 1); }
};

AdjacentVersions::AdjacentVersions(const Table& table, Time from, Time to)
    : table_(table),
      from_(from),
      to_(to),
      has_integer_key_(table.key.columns().size() == 1 && table.key.columns().front().is_integer),
      needs_join_(!table.key.hashes_well()),
      room_(std::min(bulk_memory(), MaxAllocSize)),
      memory_(make_context()),
      left_(make_row(table.width())),
      right_(make_row(table.width())) {
  in_context(memory_, [&] {
    for (Bucket& bucket : buckets_) initStringInfo(&bucket.bytes);
  });
}

void AdjacentVersions::add(Row row, Period period) {
  const bool starts = period.start > from_;
  const bool ends = period.end <= to_;
  if (needs_join_ || !(starts || ends) || table_.key.null_column(row) != nullptr) return;
  const KeyColumn& first = table_.key.columns().front();
  const std::span<const char> packed = has_integer_key_ ? std::span<const char>() : pack_key(row);
  const int64 key = has_integer_key_ ? first.integer(row.values[first.index]) : std::ssize(packed);
  const uint64 key_hash = table_.key.hash(row);
  const uint32 digest = digest_of(table_.compared, row);
  const auto note = [&](Time at, bool is_end) {
    const uint64 hash = stir(key_hash, ticks(at));
    Bucket& bucket = buckets_[(hash >> 32) % kBuckets];
    StringInfoData& bytes = bucket.bytes;
    const int size = static_cast<int>(sizeof(Boundary) + packed.size());
    if (bytes.len + size >= bytes.maxlen) {
      if (bytes.len > 0 && 2 * kBuckets * bytes.maxlen > room_) spill(bucket);
      enlargeStringInfo(&bytes, size);
    }
    new (bytes.data + bytes.len) Boundary{at, key, digest, static_cast<uint32>(hash) >> 1, is_end ? 1U : 0U};
    std::ranges::copy(packed, bytes.data + bytes.len + sizeof(Boundary));
    bytes.len += size;
    bucket.ends += is_end ? 1 : 0;
  };
  if (starts) note(period.start, false);
  if (ends) note(period.end, true);
}

std::span<const char> AdjacentVersions::pack_key(Row row) const {
  std::size_t size = 0;
  for (const KeyColumn& column : table_.key.columns()) {
    size += datumEstimateSpace(row.values[column.index], false, column.by_value, column.length);
  }
  size = TYPEALIGN(alignof(Boundary), size);
  char* packed = make_array<char>(size);
  char* next = packed;
  for (const KeyColumn& column : table_.key.columns()) {
    datumSerialize(row.values[column.index], false, column.by_value, column.length, &next);
  }
  return {packed, size};
}

bool AdjacentVersions::same_key(const Boundary& left, const Boundary& right) const {
  if (has_integer_key_) return left.key == right.key;
  if (left.key == right.key && memcmp(left.packed_key(), right.packed_key(), left.key) == 0) return true;
  const auto unpack = [&](const Boundary& boundary, Row row) {
    char* next = const_cast<char*>(boundary.packed_key());
    for (const KeyColumn& column : table_.key.columns()) {
      row.values[column.index] = datumRestore(&next, &row.nulls[column.index]);
    }
    return row;
  };
  return table_.key.equal(unpack(left, left_), unpack(right, right_));
}

void AdjacentVersions::spill(Bucket& bucket) {
  in_context(memory_, [&] {
    if (tapes_ == nullptr) tapes_ = LogicalTapeSetCreate(false, nullptr, -1);
    if (bucket.tape == nullptr) bucket.tape = LogicalTapeCreate(tapes_);
    LogicalTapeWrite(bucket.tape, bucket.bytes.data, bucket.bytes.len);
  });
  bucket.spilled += bucket.bytes.len;
  resetStringInfo(&bucket.bytes);
  if (bucket.spilled > room_) needs_join_ = true;
}

bool AdjacentVersions::match(const Bucket& bucket, Callback<Time> each) const {
  if (bucket.ends == 0) return true;
  const std::span<char> earlier(make_array<char>(bucket.spilled), bucket.spilled);
  if (bucket.tape != nullptr) {
    LogicalTapeRewindForRead(bucket.tape, BLCKSZ);
    LogicalTapeRead(bucket.tape, earlier.data(), earlier.size());
    LogicalTapeClose(bucket.tape);
  }
  const auto for_each = [&](auto&& visit) {
    for (const std::span<char> part : {earlier, std::span<char>(bucket.bytes.data, bucket.bytes.len)}) {
      for (std::size_t offset = 0; offset < part.size();) {
        const auto& boundary = *reinterpret_cast<const Boundary*>(&part[offset]);
        visit(boundary);
        offset += sizeof(Boundary) + (has_integer_key_ ? 0 : boundary.key);
      }
    }
  };

  const std::size_t mask = std::bit_ceil(4 * bucket.ends) - 1;
  auto* ends = make_array<const Boundary*>(mask + 1);
  for_each([&](const Boundary& end) {
    if (end.is_end == 0) return;
    std::size_t slot = end.hash & mask;
    while (ends[slot] != nullptr) slot = (slot + 1) & mask;
    ends[slot] = &end;
  });
  bool is_sure = true;
  for_each([&](const Boundary& start) {
    if (start.is_end != 0) return;
    for (std::size_t slot = start.hash & mask; ends[slot] != nullptr; slot = (slot + 1) & mask) {
      const Boundary& end = *ends[slot];
      if (end.hash != start.hash || end.at != start.at || !same_key(end, start)) continue;
      is_sure = is_sure && end.digest != start.digest;
      return each(start.at);
    }
  });
  return is_sure;
}

bool AdjacentVersions::report_updates(Callback<Time> each) {
  MemoryContext scratch = in_context(memory_, make_context);
  for (const Bucket& bucket : buckets_) {
    in_scratch(scratch, [&] { needs_join_ = needs_join_ || !match(bucket, each); });
  }
  if (tapes_ != nullptr) LogicalTapeSetClose(tapes_);
  MemoryContextDelete(memory_);
  return !needs_join_;
}

void AdjacentVersions::report_by_join(Callback<Time, int64, int64> each) const {
  const Calendar& calendar = table_.calendar;
  const auto values = [&](const char* alias) {
    return join_sql(table_.compared, ", ", [&](const Column& column) { return column_sql(alias, column.name); });
  };
  const auto is_not_empty = [&](const char* alias) {
    return in_force_sql(alias, column_sql(alias, table_.settings.start_column));
  };
  const char* statement = psprintf(
      R"(SELECT %1$s, count(*), count(*) FILTER (WHERE %2$s)
         FROM %3$s o JOIN %3$s n ON %4$s AND %5$s = %1$s
         WHERE %6$s AND NOT %7$s AND %1$s > $1 AND %1$s <= $2 AND %8$s AND %9$s GROUP BY 1)",
      column_sql("n", table_.settings.start_column), differ_sql(values("o"), values("n")), qualified_name(table_.oid),
      same_key_sql(table_, "o", "n"), closed_at_sql(calendar, column_sql("o", table_.settings.end_column)),
      in_force_sql("o", "$1", "$2"), in_force_sql("o", "$2"), is_not_empty("o"), is_not_empty("n"));
  read_rows(statement, {{calendar.type(), calendar.to_datum(from_)}, {calendar.type(), calendar.to_datum(to_)}},
            [&](Row row) {
              each(calendar.from_datum(row.values[0]), DatumGetInt64(row.values[1]), DatumGetInt64(row.values[2]));
            });
}

}  // namespace zipper
