// zipper_fuzz SEED RUNS: damages sample files at random and reads them, under the sanitizers. Each must be read or
// refused, and an archive that is read must give what was packed.

#include <archive.h>
#include <archive_entry.h>
#include <bzlib.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <clocale>
#include <fstream>
#include <iostream>
#include <random>

#include "cli/errors.h"
#include "cli/formats/dataset_reader.h"
#include "cli/formats/narrowest_type.h"
#include "cli/formats/value_style.h"
#include "cli/input/byte_reader.h"
#include "samples.h"

namespace zipper::cli {
namespace {

using Dice = std::mt19937_64;

std::string damaged(std::string text, Dice& dice) {
  for (std::size_t edits = 1 + dice() % 3; edits > 0; --edits) {
    const std::size_t at = dice() % (text.size() + 1);
    const std::size_t size = dice() % 12;
    const std::string token(kTokens.at(dice() % kTokens.size()));
    // Most damage breaks the syntax. A whole value in place of another gets past it.
    const std::size_t value = text.find(": ", at);
    switch (dice() % 8) {
      case 0:
        text.erase(at, size);
        break;
      case 1:
        text.insert(at, token);
        break;
      case 2:
        text.insert(at, text.substr(dice() % (text.size() + 1), size));
        break;
      case 3:
        text.replace(at, 1, 1, static_cast<char>(dice()));
        break;
      case 4:
        text.resize(at);
        break;
      default:
        if (value == std::string::npos) text.replace(at, size % 3, token);
        if (value != std::string::npos) text.replace(value + 2, text.find_first_of(",}", value) - value - 2, token);
    }
  }
  return text;
}

std::vector<std::string> archives_of(const std::string& text) {
  constexpr std::size_t kRoom = 8192;
  std::vector<std::string> archives(4, std::string(kRoom, '\0'));
  const auto bytes = [](const std::string& string) {
    return reinterpret_cast<Bytef*>(const_cast<char*>(string.data()));
  };

  z_stream gzip{};
  deflateInit2(&gzip, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  gzip.next_in = bytes(text);
  gzip.avail_in = text.size();
  gzip.next_out = bytes(archives[0]);
  gzip.avail_out = kRoom;
  deflate(&gzip, Z_FINISH);
  archives[0].resize(gzip.total_out);
  deflateEnd(&gzip);

  unsigned bzip2_size = kRoom;
  BZ2_bzBuffToBuffCompress(archives[1].data(), &bzip2_size, const_cast<char*>(text.data()), text.size(), 1, 0, 0);
  archives[1].resize(bzip2_size);

  std::size_t xz_size = 0;
  if (lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, nullptr, bytes(text), text.size(), bytes(archives[2]), &xz_size,
                              kRoom) != LZMA_OK) {
    throw std::logic_error("xz failed");
  }
  archives[2].resize(xz_size);

  ZSTD_CCtx* zstd = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
  archives[3].resize(ZSTD_compress2(zstd, archives[3].data(), kRoom, text.data(), text.size()));
  ZSTD_freeCCtx(zstd);
  return archives;
}

std::string zipped(const Entries& entries) {
  std::string bytes(1 << 16, '\0');
  std::size_t size = 0;
  archive* packer = archive_write_new();
  archive_write_set_format(packer, ARCHIVE_FORMAT_ZIP);
  archive_write_set_bytes_per_block(packer, 0);
  archive_write_open_memory(packer, bytes.data(), bytes.size(), &size);
  for (const auto& [name, text] : entries) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(text));
    archive_write_header(packer, entry);
    archive_write_data(packer, text.data(), text.size());
    archive_entry_free(entry);
  }
  archive_write_free(packer);
  return bytes.erase(size);
}

// Most damage breaks the XML. Another value of an attribute or an element gets past it.
std::string damaged_workbook(Entries entries, Dice& dice) {
  if (dice() % 8 == 0) return damaged(zipped(entries), dice);
  std::string& xml = dice() % 2 == 0 ? entries.back().second : entries[dice() % entries.size()].second;
  const std::size_t mark = xml.find(dice() % 2 == 0 ? "=\"" : "v>", dice() % xml.size());
  if (mark == std::string::npos) {
    xml = damaged(xml, dice);
  } else {
    const std::size_t size = xml.find_first_of("\"<", mark + 2) - mark - 2;
    xml.replace(
        mark + 2, size,
        dice() % 2 == 0 ? damaged(xml.substr(mark + 2, size), dice) : std::string(kTokens.at(dice() % kTokens.size())));
  }
  return zipped(entries);
}

void unpack(const std::string& path, const std::string& packed, Dice& dice) {
  ByteReader reader(Part{path, {}});
  std::string text;
  std::string chunk(1 + dice() % 500, '\0');
  while (const std::size_t size = reader.read(chunk)) text.append(chunk, 0, size);
  if (text != packed) throw std::logic_error("a damaged archive was read");
}

void read_rows(const std::string& path, const char* format, Dice& dice) {
  Options options;
  options.input.format = format;
  options.input.skip_footer = dice() % 4 == 0 ? 1 : 0;
  options.input.pad = dice() % 2 == 0 && (options.input.format == "csv" || options.input.format == "hive");
  options.input.no_escapes = dice() % 4 == 0;
  Expected expected{options, {"k"}, {"k"}, {}, {}, kSequences.at(dice() % kSequences.size()), sample_columns()};
  for (const Column& column : expected.columns) expected.known.push_back(column.name);
  expected.positional = expected.known;

  const Dataset dataset{path, {{path, {}}}};
  DatasetReader reader(dataset, expected);
  ValueStyle style(options, reader.has_semicolons());
  while (reader.next()) {
    for (std::size_t index = 0; index < reader.columns().size(); ++index) {
      Value& value = reader.row().at(index);
      NarrowestType().observe(value);
      if (value.has_text()) style.respell(value, expected.column(reader.columns()[index].name), reader.line());
    }
  }
  static_cast<void>(style.settle());
}

int fuzz_workbooks(const std::string& path, std::size_t runs, Dice& dice) {
  std::array<std::size_t, kWorkbooks.size()> accepted{};
  for (std::size_t run = 0; run < runs; ++run) {
    const std::size_t kind = run % accepted.size();
    std::ofstream(path, std::ios::binary) << damaged_workbook(kWorkbooks.at(kind), dice);
    try {
      read_rows(path, "xlsx", dice);
      ++accepted.at(kind);
    } catch (const Refusal&) {
      continue;
    }
  }
  std::cout << "xlsx and ods: " << accepted[0] << " and " << accepted[1] << " of " << runs / 2 << " were read\n";
  return accepted[0] > 0 && accepted[1] > 0 ? 0 : 1;
}

int fuzz(std::uint64_t seed, std::size_t runs) {
  const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("fuzz", 0));
  const std::string packed = kSamples.back().text;
  const std::vector<std::string> archives = archives_of(packed);
  std::array<std::size_t, kSamples.size() + 1> accepted{};
  Dice dice(seed);
  for (std::size_t run = 0; run < runs; ++run) {
    const std::size_t kind = run % accepted.size();
    const bool of_archive = kind == kSamples.size();
    const std::string& whole = of_archive ? archives[dice() % archives.size()] : kSamples.at(kind).text;
    // Without its first bytes, an archive is just another file.
    const std::size_t kept = of_archive ? 10 : 0;
    const std::string text = whole.substr(0, kept) + damaged(whole.substr(kept), dice);
    std::ofstream(path, std::ios::binary) << text;
    try {
      of_archive ? unpack(path, packed, dice) : read_rows(path, kSamples.at(kind).format, dice);
      ++accepted.at(kind);
    } catch (const Refusal&) {
      continue;
    } catch (const std::exception& error) {
      std::cerr << "run " << run << ": " << error.what() << '\n' << printable(text) << '\n';
      return 1;
    }
  }
  for (std::size_t kind = 0; kind < kSamples.size(); ++kind) {
    std::cout << kSamples.at(kind).format << ": " << accepted.at(kind) << " of " << runs / accepted.size()
              << " were read\n";
    // A sample that is always refused tests only the way to its refusal.
    if (accepted.at(kind) == 0) return 1;
  }
  return fuzz_workbooks(path, runs / 5, dice);
}

}  // namespace
}  // namespace zipper::cli

int main(int argc, char** argv) {
  static_cast<void>(std::setlocale(LC_CTYPE, "C.UTF-8"));
  const auto number = [&](int index) { return argc == 3 ? zipper::cli::to_integer(argv[index]) : std::nullopt; };
  try {
    if (number(1) && number(2)) return zipper::cli::fuzz(number(1).value_or(0), number(2).value_or(0));
    std::cerr << "Usage: zipper_fuzz SEED RUNS\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 2;
}
