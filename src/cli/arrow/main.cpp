// zipper-arrow parquet|orc PATH: writes the file's rows for the `zipper` command, as protocol.h describes.
// zipper-arrow write COLUMN...: writes that command's rows as Parquet.

#include <arrow/adapters/orc/adapter.h>
#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <orc/OrcFile.hh>
#include <stdexcept>

#include "cli/arrow/cells.h"
#include "cli/arrow/checked.h"
#include "cli/arrow/orc_cells.h"
#include "cli/arrow/writer.h"
#include "cli/input_limits.h"

namespace zipper::cli {
namespace {

using arrow_protocol::Size;
using arrow_protocol::Tag;
using File = std::shared_ptr<arrow::io::ReadableFile>;

// A file that claims enormous sizes is refused, instead of filling the machine's memory.
constexpr rlim_t kMaxMemory = rlim_t{2} << 30U;
constexpr std::int64_t kBatchBytes = 4 << 20;
constexpr std::int64_t kMaxBatchRows = 1024;
constexpr std::size_t kBufferBytes = 64 << 10;

class Output {
 public:
  void cell(Tag tag, const std::string& text = "") {
    put([&] { return buffer_ += text, tag; });
  }

  void columns(const arrow::Schema& schema) {
    for (const auto& field : schema.fields()) {
      const std::string type = sql_type(*field->type());
      const std::string declared = declared_type(*field);
      cell(Tag::kName, field->name());
      cell(declared.empty() ? Tag::kType : Tag::kDeclaredType, declared.empty() ? type : declared);
    }
    cell(Tag::kEnd);
    flush();
  }

  // `utc` marks the columns whose timestamps are UTC without saying so.
  void rows(arrow::RecordBatchReader& batches, const std::vector<bool>& utc, double bytes_in_row) {
    while (const std::shared_ptr<arrow::RecordBatch> batch = checked(batches.Next())) {
      check(batch->ValidateFull());
      const arrow::ArrayVector& columns = batch->columns();
      values(batch->num_rows(), columns.size(), bytes_in_row,
             [&](std::int64_t row, std::size_t column, std::string& out) {
               const Tag tag = append_value(*columns[column], row, out);
               if (!utc[column] || tag == Tag::kNull) return tag;
               return tag == Tag::kNested ? Tag::kUtcUnsaidList : Tag::kUtcUnsaid;
             });
    }
  }

  // Of one batch of rows.
  template <typename AppendValue>
  void values(std::int64_t rows, std::size_t columns, double bytes_in_row, AppendValue append_cell) {
    cell(Tag::kProgress, std::to_string(static_cast<std::int64_t>(bytes_in_row * (rows_ += rows))));
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column) {
        put([&] {
          const Tag tag = append_cell(row, column, buffer_);
          if (buffer_.size() - whole_ > kMaxRowBytes) throw std::runtime_error(row_too_long());
          return tag;
        });
      }
    }
  }

  void flush() {
    // The reader has gone, and nobody is left to tell.
    if (std::fwrite(buffer_.data(), 1, whole_, stdout) != whole_ || std::fflush(stdout) != 0) std::_Exit(1);
    buffer_.clear();
    whole_ = 0;
  }

 private:
  template <typename AppendText>
  void put(AppendText append_text) {
    const std::size_t text = whole_ + sizeof(Tag) + sizeof(Size);
    buffer_.resize(text);
    const Tag tag = append_text();
    const auto size = static_cast<Size>(buffer_.size() - text);
    buffer_[whole_] = static_cast<char>(tag);
    std::memcpy(&buffer_[whole_ + sizeof(Tag)], &size, sizeof size);
    whole_ = buffer_.size();
    if (whole_ >= kBufferBytes) flush();
  }

  std::string buffer_;
  std::size_t whole_ = 0;  // A cell that fails half way is dropped.
  std::int64_t rows_ = 0;
};

std::int64_t batch_rows(std::int64_t bytes, std::int64_t rows) {
  const std::int64_t bytes_in_row = bytes / std::max<std::int64_t>(rows, 1);
  return std::clamp<std::int64_t>(kBatchBytes / std::max<std::int64_t>(bytes_in_row, 1), 1, kMaxBatchRows);
}

double stored_bytes_in_row(const File& file, std::int64_t rows) {
  return static_cast<double>(checked(file->GetSize())) / std::max<std::int64_t>(rows, 1);
}

File open_file(const char* path) { return checked(arrow::io::ReadableFile::Open(path, arrow::system_memory_pool())); }

// Hive and Spark write INT96 in UTC. It may stand in a list.
bool is_utc_unsaid(const parquet::arrow::SchemaField& field, const parquet::SchemaDescriptor& schema) {
  if (!field.is_leaf()) {
    const arrow::Type::type type = field.field->type()->id();
    return arrow::is_list(type) && field.children.size() == 1 && is_utc_unsaid(field.children.front(), schema);
  }
  return sql_type(*field.field->type()) == "timestamp" &&
         schema.Column(field.column_index)->physical_type() == parquet::Type::INT96;
}

void read_parquet(const char* path, Output& output) {
  const File file = open_file(path);
  // Page by page, where Arrow would read whole row groups.
  parquet::ReaderProperties pages(arrow::system_memory_pool());
  pages.enable_buffered_stream();
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties values(/*use_threads=*/false);
  values.set_pre_buffer(false);
  values.set_arrow_extensions_enabled(true);
  // Nanoseconds do not reach 9999-12-31.
  values.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(file, pages));
  const auto reader = checked(builder.memory_pool(arrow::system_memory_pool())->properties(values)->Build());

  std::shared_ptr<arrow::Schema> schema;
  check(reader->GetSchema(&schema));
  output.columns(*schema);
  const std::shared_ptr<parquet::FileMetaData> metadata = reader->parquet_reader()->metadata();
  std::vector<bool> utc;
  for (const parquet::arrow::SchemaField& field : reader->manifest().schema_fields) {
    utc.push_back(is_utc_unsaid(field, *metadata->schema()));
  }
  for (int index = 0; index < metadata->num_row_groups(); ++index) {
    const std::unique_ptr<parquet::RowGroupMetaData> group = metadata->RowGroup(index);
    reader->set_batch_size(batch_rows(group->total_byte_size(), group->num_rows()));
    output.rows(*checked(reader->GetRecordBatchReader({index})), utc, stored_bytes_in_row(file, metadata->num_rows()));
  }
}

void read_orc(const char* path, Output& output) {
  const File file = open_file(path);
  const auto reader = checked(arrow::adapters::orc::ORCFileReader::Open(file, arrow::system_memory_pool()));
  const std::shared_ptr<arrow::Schema> schema = checked(reader->ReadSchema());
  output.columns(*schema);
  // The file gives only its packed size.
  constexpr std::int64_t kPacking = 16;
  const std::int64_t rows = batch_rows(checked(file->GetSize()) * kPacking, reader->NumberOfRows());
  const double bytes_in_row = stored_bytes_in_row(file, reader->NumberOfRows());
  const std::unique_ptr<orc::Reader> own_reader = orc::createReader(orc::readLocalFile(path), orc::ReaderOptions());
  const std::unique_ptr<orc::RowReader> batches = own_reader->createRowReader();
  const std::unique_ptr<orc::ColumnVectorBatch> batch = batches->createRowBatch(rows);
  const auto& fields = dynamic_cast<orc::StructVectorBatch&>(*batch).fields;
  const orc::Type& type = batches->getSelectedType();
  while (batches->next(*batch)) {
    output.values(static_cast<std::int64_t>(batch->numElements), fields.size(), bytes_in_row,
                  [&](std::int64_t row, std::size_t column, std::string& out) {
                    if (batch->hasNulls && batch->notNull[row] == 0) return Tag::kNull;
                    return append_orc_value(*type.getSubtype(column), *fields[column], row, out);
                  });
  }
}

int write_and_answer(std::span<char*> columns) {
  // A file that grows past its limit is then an error like a full disk.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  std::string answer;
  try {
    answer = std::to_string(write_parquet(columns));
  } catch (const std::exception& error) {
    answer = error.what();
  }
  return write(STDIN_FILENO, answer.data(), answer.size()) < 0 ? 1 : 0;
}

}  // namespace
}  // namespace zipper::cli

int main(int argc, char** argv) {
  namespace cli = zipper::cli;
  if (argc > 2 && std::string_view(argv[1]) == cli::arrow_protocol::kWrite)
    return cli::write_and_answer({argv + 2, argv + argc});
  if (argc != 3) {
    static_cast<void>(std::fputs(
        "This program reads and writes Parquet, and reads ORC, for the zipper command. Try: zipper --help\n", stderr));
    return 2;
  }
  // It fails only where the limit is lower already.
  const rlimit memory{cli::kMaxMemory, cli::kMaxMemory};
  setrlimit(RLIMIT_DATA, &memory);
  cli::Output output;
  try {
    (std::string_view(argv[1]) == "orc" ? cli::read_orc : cli::read_parquet)(argv[2], output);
    output.cell(cli::Tag::kEnd);
  } catch (const std::exception& error) {
    output.cell(cli::Tag::kError, error.what());
  }
  output.flush();
  return 0;
}
