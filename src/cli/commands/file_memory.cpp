#include "cli/commands/file_memory.h"

#include <sys/stat.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <memory>
#include <new>
#include <optional>
#include <sstream>

#include "cli/names.h"

namespace zipper::cli {
namespace {

constexpr std::array kMembers = {&FilePrint::settings, &FilePrint::content, &FilePrint::place,
                                 &FilePrint::status,   &FilePrint::names,   &FilePrint::mapping};

std::string in_hexadecimal(XXH128_hash_t hash) {
  XXH128_canonical_t bytes;
  XXH128_canonicalFromHash(&bytes, hash);
  std::string text;
  for (const unsigned char byte : bytes.digest)
    text.append({"0123456789abcdef"[byte >> 4U], "0123456789abcdef"[byte & 15U]});
  return text;
}

// No name or option holds a NUL.
std::string hash_of(const Names& texts) {
  const std::string whole = join(texts, {"\0", 1});
  return in_hexadecimal(XXH3_128bits(whole.data(), whole.size()));
}

std::string hash_of_bytes(const Part& part) {
  const std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state(XXH3_createState(), XXH3_freeState);
  if (!state) throw std::bad_alloc();
  XXH3_128bits_reset(state.get());
  const std::unique_ptr<ByteSource> source = open_source(part);
  std::string chunk(std::size_t{64} * 1024, '\0');
  while (const std::size_t size = source->read(chunk)) XXH3_128bits_update(state.get(), chunk.data(), size);
  return in_hexadecimal(XXH3_128bits_digest(state.get()));
}

// Only those that were given, so that a later release's new option leaves the old hashes as they are. Guards such as
// --force and --max-rejected do not count, or one night's --force would load all old files again.
// The members are all named, so that this does not compile until a new one has been considered.
std::string hash_of_options(const Options& options) {
  const auto& [format, encoding, delimiter, skip, skip_footer, pad, expect_rows, no_header, columns, hive, no_escapes,
               keep_spaces, exact, sheet, records, renames, nulls, decimal_mark, time_units, bytes] = options.input;
  const auto& [snapshot, date_column, end_column, deleted_column, deleted_values, sequence_column, scope, missing_at,
               extracted_at, partial, ignore_nulls, unchanged_marker, extra_columns, missing_columns, duplicates,
               max_rejected] = options.merge;
  Names given;
  const auto add = [&](const char* name, const std::string& value, const char* usual = "") {
    if (!value.empty() && value != usual) given.insert(given.end(), {name, value});
  };
  const auto add_all = [&](const char* name, Names values) {
    std::ranges::sort(values);
    for (const std::string& value : values) given.insert(given.end(), {name, value});
  };
  add("bytes", join(bytes));
  add("columns", columns);
  add("date-column", date_column);
  add("date-order", options.date_order);
  add("decimal-mark", decimal_mark);
  add("deleted-column", deleted_column);
  add_all("deleted-values", deleted_values);
  add("delimiter", std::to_string(delimiter), "0");
  add("duplicates", duplicates, "refuse");
  add("encoding", lower_case(encoding), "utf-8");
  add("end-column", end_column);
  add("exact", true_if(exact));
  add("extra-columns", extra_columns, "refuse");
  add("format", hive ? "hive" : format);
  add("ignore-nulls", true_if(ignore_nulls));
  add("keep-spaces", true_if(keep_spaces));
  add("missing-columns", missing_columns, "refuse");
  add("no-escapes", true_if(no_escapes));
  add("no-header", true_if(no_header));
  add_all("null", nulls);
  add("pad", true_if(pad));
  add("partial", true_if(partial));
  add("records", records);
  add_all("rename", renames);
  add("scope", scope);
  add("sequence-column", sequence_column);
  add("sheet", sheet);
  add("skip", std::to_string(skip), "0");
  add("skip-footer", std::to_string(skip_footer), "0");
  add("snapshot", true_if(snapshot));
  add("time-unit", join(time_units));
  add("unchanged-marker", unchanged_marker);
  return hash_of(given);
}

// Empty for what is no file on a disk.
std::optional<struct stat> status_of(const Part& part) {
  struct stat status {};
  const std::string& file = part.file();
  const bool is_stream = part.open_rows || file == "-" || file.starts_with("/dev/std") || file.starts_with("/dev/fd/");
  if (is_stream || stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status;
}

std::string spelled(const timespec& time) { return std::to_string(time.tv_sec) + "." + std::to_string(time.tv_nsec); }

// A write within the same tick of the file system's clock would leave the status as it is. Some tick only every other
// second.
bool has_settled(const timespec& changed) {
  using namespace std::chrono_literals;
  const auto tick = changed.tv_nsec == 0 ? 3000ms : 30ms;
  return std::chrono::seconds(changed.tv_sec) + std::chrono::nanoseconds(changed.tv_nsec) + tick <
         std::chrono::system_clock::now().time_since_epoch();
}

FilePrint read_print(const std::string& text) {
  FilePrint print;
  std::istringstream members(text);
  for (const auto member : kMembers) std::getline(members, print.*member, ',');
  return print;
}

}  // namespace

std::string FilePrint::written() const {
  if (content.empty() && names.empty()) return "";
  Names members;
  for (const auto member : kMembers) members.push_back(this->*member);
  return join(members, ",");
}

FileMemory::FileMemory(const Session& session, const Table& table) : options_(hash_of_options(session.options)) {
  for (const Row& row : session.database.query("SELECT * FROM zipper_internal.loaded_files($1)", {table.name})) {
    add(read_print(row[1].value_or("")), row[0]);
  }
  if (!session.options.force || session.options.reload || loads_.empty()) return;
  const std::string rejects = session.extension.qualified("zipper_rejects") + "($1::regclass)";
  for (const Row& row : session.database.query("SELECT DISTINCT load_id FROM " + rejects, {table.name})) {
    with_rejects_.push_back(row[0].value_or(""));
  }
}

Names FileMemory::notes_on_skipping(const std::string& load_id) const {
  if (!contains(with_rejects_, load_id)) return {};
  return {"load " + load_id + " set some of its rows aside, and --force does not take them without --reload"};
}

void FileMemory::add(const FilePrint& print, const Cell& load_id) {
  if (!print.names.empty()) last_with_header_ = print;
  if (print.content.empty() || !load_id) return;
  loads_[{print.settings, print.content}] = *load_id;
  last_by_place_[print.place] = print;
}

FilePrint FileMemory::print_of(const Load& load) const {
  FilePrint print;
  Names statuses;
  bool is_settled = true;
  for (const Part& part : load.dataset.parts) {
    const std::optional<struct stat> status = status_of(part);
    if (!status) return print;
    is_settled = is_settled && has_settled(status->st_ctim);
    statuses.insert(statuses.end(),
                    {std::filesystem::path(part.path).filename(), std::to_string(status->st_size),
                     std::to_string(status->st_ino), spelled(status->st_mtim), spelled(status->st_ctim)});
    for (const auto& [name, value] : part.partitions) statuses.push_back(name + "=" + value.value_or("/"));
  }
  const std::string date = hash_of({load.own_time(), load.missing_at, load.extracted_at});
  print.settings = hash_of({options_, date});
  print.place = hash_of({std::filesystem::absolute(load.dataset.path).lexically_normal(), date});
  if (is_settled) print.status = hash_of(statuses);

  const auto last = last_by_place_.find(print.place);
  if (last != last_by_place_.end() && !print.status.empty() && last->second.status == print.status) {
    print.content = last->second.content;
    return print;
  }
  Names contents;
  for (const Part& part : load.dataset.parts) {
    contents.push_back(hash_of_bytes(part));
    for (const auto& [name, value] : part.partitions) contents.push_back(name + "=" + value.value_or("/"));
  }
  print.content = hash_of(contents);
  return print;
}

Cell FileMemory::loaded_by(const FilePrint& print) const {
  const auto last = last_by_place_.find(print.place);
  if (last != last_by_place_.end() && last->second.content != print.content) return std::nullopt;
  const auto load = loads_.find({print.settings, print.content});
  return load == loads_.end() ? Cell() : load->second;
}

bool FileMemory::take_header(const Names& header, const Names& columns, FilePrint& print) const {
  Names names;
  Names pairs;
  for (std::size_t index = 0; index < header.size(); ++index) {
    pairs.push_back(names.emplace_back(folded_name(header[index])) + "\n" + columns[index]);
  }
  std::ranges::sort(names);
  std::ranges::sort(pairs);
  Names targets = columns;
  std::ranges::sort(targets);
  // With the columns, as a renamed column is no sign of another order.
  const std::string all_names = hash_of({hash_of(names), hash_of(targets)});
  const FilePrint& last = print.names.empty() ? last_with_header_ : print;
  const bool agrees = last.names != all_names || last.mapping == hash_of(pairs);
  print.names = all_names;
  print.mapping = hash_of(pairs);
  return agrees;
}

std::string write_times_of(const Dataset& dataset) {
  std::string times;
  for (const Part& part : dataset.parts) {
    if (const auto status = status_of(part))
      times += std::to_string(status->st_size) + " " + spelled(status->st_mtim) + " ";
  }
  return times;
}

}  // namespace zipper::cli
