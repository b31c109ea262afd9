#include "cli/arrow/writer.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/io/stdio.h>
#include <arrow/record_batch.h>
#include <arrow/util/decimal.h>
#include <arrow/util/endian.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <regex>
#include <sstream>
#include <system_error>
#include <utility>
#include <vector>

#include "cli/arrow/checked.h"

namespace zipper::cli {
namespace {

constexpr const char* kTypeKey = "zipper.type";
constexpr std::size_t kBatchBytes = 1 << 20;
// Of the values as they arrive. The group stays in memory, packed, until it is full.
constexpr std::size_t kRowGroupBytes = 64 << 20;
// PostgreSQL counts from 2000, and Parquet from 1970.
constexpr std::int32_t kEpochDays = 10957;
constexpr std::int64_t kEpochMicroseconds = std::int64_t{kEpochDays} * 86'400'000'000;

template <typename Number>
Number number_of(std::string_view bytes) {
  Number number{};
  if (bytes.size() < sizeof number) throw std::runtime_error("a value is cut off");
  std::memcpy(&number, bytes.data(), sizeof number);
  return arrow::bit_util::FromBigEndian(number);
}

std::string_view take(std::string_view& bytes, std::size_t size) {
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(taken.size());
  return taken;
}

// Infinity is written as DuckDB writes it: as the largest number, or its negative.
template <typename Number>
Number since_1970(Number since_2000, Number epoch) {
  constexpr Number kInfinity = std::numeric_limits<Number>::max();
  if (since_2000 == kInfinity) return kInfinity;
  if (since_2000 == std::numeric_limits<Number>::min()) return -kInfinity;
  if (since_2000 >= kInfinity - epoch) throw std::runtime_error("a timestamp is after the year 294246");
  return since_2000 + epoch;
}

class Input {
 public:
  // Valid until the next call.
  std::string_view take(std::size_t size) {
    if (end_ - position_ < size) fill(size);
    taken_ += size;
    return {&buffer_[std::exchange(position_, position_ + size)], size};
  }

  template <typename Number>
  Number number() {
    return number_of<Number>(take(sizeof(Number)));
  }

  [[nodiscard]] std::size_t taken() const { return taken_; }

 private:
  void fill(std::size_t size) {
    std::memmove(buffer_.data(), &buffer_[position_], end_ -= position_);
    position_ = 0;
    buffer_.resize(std::max(size, buffer_.size()));
    while (end_ < size) {
      const ssize_t got = read(STDIN_FILENO, &buffer_[end_], buffer_.size() - end_);
      if (got <= 0) throw std::runtime_error("the rows end too early");
      end_ += got;
    }
  }

  std::string buffer_ = std::string(std::size_t{256} << 10U, '\0');
  std::size_t position_ = 0;
  std::size_t end_ = 0;
  std::size_t taken_ = 0;
};

// An Arrow type, and how a value in PostgreSQL's binary format becomes one of it.
struct Encoding {
  std::shared_ptr<arrow::DataType> type;
  std::shared_ptr<arrow::ArrayBuilder> builder;
  std::function<arrow::Status(std::string_view)> append;
};

template <typename Builder, typename Convert>
Encoding encoding(const std::shared_ptr<arrow::DataType>& storage, Convert convert,
                  const std::shared_ptr<arrow::DataType>& extension = nullptr) {
  const auto builder = std::make_shared<Builder>(storage, arrow::system_memory_pool());
  return {extension ? extension : storage, builder,
          [=](std::string_view bytes) { return builder->Append(convert(bytes)); }};
}

Encoding decimal_encoding(const std::string& digits) {
  int precision = 0;
  int scale = 0;
  std::istringstream(digits) >> precision >> scale;
  return encoding<arrow::Decimal128Builder>(
      checked(arrow::Decimal128Type::Make(precision, scale)), [=](std::string_view text) {
        arrow::Decimal128 number;
        std::int32_t own_precision = 0;
        std::int32_t own_scale = 0;
        check(arrow::Decimal128::FromString(text, &number, &own_precision, &own_scale));
        return checked(number.Rescale(own_scale, scale));
      });
}

Encoding scalar_encoding(const std::string& type) {
  constexpr auto kMicro = arrow::TimeUnit::MICRO;
  const auto same = [](std::string_view bytes) { return bytes; };
  const auto day = [](std::string_view bytes) { return since_1970(number_of<std::int32_t>(bytes), kEpochDays); };
  const auto instant = [](std::string_view bytes) {
    return since_1970(number_of<std::int64_t>(bytes), kEpochMicroseconds);
  };
  if (type == "text") return encoding<arrow::StringBuilder>(arrow::utf8(), same);
  if (type == "json") return encoding<arrow::StringBuilder>(arrow::utf8(), same, arrow::extension::json());
  if (type == "bytea") return encoding<arrow::BinaryBuilder>(arrow::binary(), same);
  if (type == "uuid")
    return encoding<arrow::FixedSizeBinaryBuilder>(arrow::fixed_size_binary(16), same, arrow::extension::uuid());
  if (type == "boolean")
    return encoding<arrow::BooleanBuilder>(arrow::boolean(), [](std::string_view bytes) { return bytes.at(0) != 0; });
  if (type == "smallint") return encoding<arrow::Int16Builder>(arrow::int16(), number_of<std::int16_t>);
  if (type == "integer") return encoding<arrow::Int32Builder>(arrow::int32(), number_of<std::int32_t>);
  if (type == "bigint") return encoding<arrow::Int64Builder>(arrow::int64(), number_of<std::int64_t>);
  if (type == "real") return encoding<arrow::FloatBuilder>(arrow::float32(), number_of<float>);
  if (type == "double precision") return encoding<arrow::DoubleBuilder>(arrow::float64(), number_of<double>);
  if (type == "date") return encoding<arrow::Date32Builder>(arrow::date32(), day);
  if (type == "time without time zone")
    return encoding<arrow::Time64Builder>(arrow::time64(kMicro), number_of<std::int64_t>);
  if (type == "timestamp without time zone")
    return encoding<arrow::TimestampBuilder>(arrow::timestamp(kMicro), instant);
  if (type == "timestamp with time zone")
    return encoding<arrow::TimestampBuilder>(arrow::timestamp(kMicro, "UTC"), instant);
  if (type.starts_with("numeric ")) return decimal_encoding(type.substr(type.find(' ')));
  throw std::runtime_error("zipper does not write the type " + type);
}

// An array of at most one dimension has three numbers, the first of which counts its dimensions, and then two for each
// of those. Each element is its size, or -1 for NULL, and its bytes.
Encoding list_encoding(const Encoding& element) {
  const auto builder = std::make_shared<arrow::ListBuilder>(arrow::system_memory_pool(), element.builder);
  return {arrow::list(element.type), builder, [=](std::string_view bytes) {
            check(builder->Append());
            take(bytes, (3 + 2 * number_of<std::int32_t>(bytes)) * sizeof(std::int32_t));
            while (!bytes.empty()) {
              const auto size = number_of<std::int32_t>(take(bytes, sizeof(std::int32_t)));
              check(size < 0 ? element.builder->AppendNull() : element.append(take(bytes, size)));
            }
            return arrow::Status::OK();
          }};
}

Encoding encoding_of(const std::string& type) {
  return type.ends_with("[]") ? list_encoding(scalar_encoding(type.substr(0, type.size() - 2))) : scalar_encoding(type);
}

std::shared_ptr<arrow::RecordBatch> finish_batch(const std::shared_ptr<arrow::Schema>& schema,
                                                 const std::vector<Encoding>& columns) {
  arrow::ArrayVector arrays;
  // A builder makes only the storage of an extension type.
  for (const Encoding& column : columns)
    arrays.push_back(checked(checked(column.builder->Finish())->View(column.type)));
  return arrow::RecordBatch::Make(schema, arrays.front()->length(), arrays);
}

// Arrow's stream reports no error of its own.
void check_output() {
  if (!std::cout.flush()) throw std::runtime_error(std::generic_category().message(errno));
}

}  // namespace

std::int64_t write_parquet(std::span<char*> arguments) {
  arrow::FieldVector fields;
  std::vector<Encoding> columns;
  for (; arguments.size() >= 3; arguments = arguments.subspan(3)) {
    fields.push_back(arrow::field(arguments[0], columns.emplace_back(encoding_of(arguments[1])).type,
                                  arrow::key_value_metadata({kTypeKey}, {arguments[2]})));
  }
  if (columns.empty()) throw std::runtime_error("there are no columns");
  const std::shared_ptr<arrow::Schema> schema = arrow::schema(fields);
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(arrow::system_memory_pool())->compression(arrow::Compression::SNAPPY);
  properties.enable_page_checksum()->enable_store_decimal_as_integer();
  // After an error it is left open, as closing would give half of the rows a footer.
  parquet::arrow::FileWriter* writer =
      checked(parquet::arrow::FileWriter::Open(*schema, arrow::system_memory_pool(),
                                               std::make_shared<arrow::io::StdoutStream>(), properties.build(),
                                               parquet::ArrowWriterProperties::Builder().store_schema()->build()))
          .release();

  Input input;
  constexpr std::size_t kSignatureAndFlags = 15;
  input.take(kSignatureAndFlags);
  input.take(input.number<std::uint32_t>());
  std::int64_t rows = 0;
  std::size_t batch_start = 0;
  std::size_t group_start = 0;
  // A row begins with its number of columns, and -1 follows the last.
  for (; input.number<std::int16_t>() >= 0; ++rows) {
    if (input.taken() - batch_start >= kBatchBytes) {
      check(writer->WriteRecordBatch(*finish_batch(schema, columns)));
      batch_start = input.taken();
      if (batch_start - group_start >= kRowGroupBytes) {
        check(writer->NewBufferedRowGroup());
        group_start = batch_start;
      }
      check_output();
    }
    for (const Encoding& column : columns) {
      const auto size = input.number<std::int32_t>();
      check(size < 0 ? column.builder->AppendNull() : column.append(input.take(size)));
    }
  }
  const std::unique_ptr<parquet::arrow::FileWriter> whole(writer);
  check(whole->WriteRecordBatch(*finish_batch(schema, columns)));
  check(whole->Close());
  check_output();
  return rows;
}

// The text goes into CREATE TABLE, and any file may carry it.
std::string declared_type(const arrow::Field& field) {
  constexpr std::size_t kLongest = 60;
  static const std::regex own(
      "(boolean|smallint|integer|bigint|real|double precision|numeric|text|character( varying)?|bpchar|name|bytea|uuid|"
      "date|time|timestamp|interval( (year|month|day|hour|minute|second|to))*|jsonb?|xml|money|inet|cidr|macaddr8?|"
      "bit( "
      "varying)?|tsvector|tsquery|(int4|int8|num|date|ts|tstz)(multi)?range|point|line|lseg|box|path|polygon|circle|"
      R"(pg_lsn|oid)(\(\d+(,-?\d+)?\))?( with(out)? time zone)?(\[\])?)");
  const std::string type = field.HasMetadata() ? field.metadata()->Get(kTypeKey).ValueOr("") : "";
  return type.size() <= kLongest && std::regex_match(type, own) ? type : "";
}

}  // namespace zipper::cli
