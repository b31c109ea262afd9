#include "cli/formats/layout.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "cli/errors.h"
#include "cli/formats/copy_text.h"
#include "cli/hive.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

// One way to read the record that starts on one line.
struct Reading {
  Dialect dialect;
  std::size_t start = 0;
  std::size_t end = 0;
  Names fields;
};

std::vector<Dialect> dialects(const InputOptions& options, Syntax syntax) {
  if (syntax == Syntax::kSheet) return {{'\t', syntax, true, true}};
  if (syntax == Syntax::kText) return {{options.delimiter != '\0' ? options.delimiter : '\t', syntax, true, true}};
  std::vector<Dialect> candidates;
  const std::string delimiters = options.delimiter != '\0' ? std::string{options.delimiter} : ",;\t|\001";
  for (const char delimiter : delimiters) {
    const bool hive = syntax == Syntax::kHive || (delimiter == kHiveDelimiter && !options.exact);
    candidates.push_back(
        {delimiter, hive ? Syntax::kHive : syntax, hive && !options.no_escapes, options.keep_spaces || options.exact});
  }
  return candidates;
}

// A title need not be CSV, and no line is under the wrong delimiter, so a line that does not parse has no fields.
Reading read_at(std::span<const std::string> head, std::size_t start, const Dialect& dialect) {
  RecordParser parser(dialect);
  try {
    if (trimmed(head[start]).empty()) return {dialect, start, start + 1, {}};
    for (std::size_t index = start; index < head.size(); ++index) {
      if (parser.feed(head[index], index + 1) || (index + 1 == head.size() && parser.finish())) {
        return {dialect, start, index + 1, std::move(parser.record().fields)};
      }
    }
  } catch (const Refusal&) {
    return {dialect, start, start + 1, {}};
  }
  return {dialect, start, head.size(), {}};
}

Names cells_of(const Reading& header) {
  Names cells = header.fields;
  if (!header.dialect.is_copy_text()) return cells;
  for (std::string& cell : cells) cell = without_escapes(cell, header.start + 1);
  return cells;
}

// What a column is called if the header leaves it unnamed.
std::string name_by_place(std::size_t index) { return "column_" + std::to_string(index + 1); }

Names names_of(Names cells, const Names& known, const Expected& expected) {
  const Names& renames = expected.options.input.renames;
  const bool is_blank = filled_fields(cells) == 0;
  for (std::size_t index = 0; index < cells.size() && !is_blank; ++index) {
    if (!trimmed(cells[index]).empty()) continue;
    const std::string name = name_by_place(index);
    const auto renames_it = [&](const std::string& rename) { return split_rename(rename).first == name; };
    if (contains(known, name) || contains(expected.required, name) || std::ranges::any_of(renames, renames_it))
      cells[index] = name;
  }
  return header_names(std::move(cells), known, renames);
}

// A new table gets a column for each unnamed one that has values, or it would refuse the file that it was made from.
void name_filled_columns(std::span<const std::string> head, Layout& layout) {
  if (!contains(layout.columns, "")) return;
  for (std::size_t start = layout.first_line; start < head.size();) {
    const Reading row = read_at(head, start, layout.dialect);
    for (std::size_t index = 0; index < std::min(row.fields.size(), layout.columns.size()); ++index) {
      if (layout.columns[index].empty() && !row.fields[index].empty()) layout.columns[index] = name_by_place(index);
    }
    start = row.end;
  }
}

// Some writers quote all text, and write "" for NULL. Those that quote only where they must, as COPY and zipper do,
// write it for empty text alone.
bool quotes_needlessly(std::span<const std::string> head, char delimiter) {
  const std::string special = std::string(",;\t\r\n") + delimiter;
  const std::string whole = join({head.begin(), head.end()}, "");
  for (std::size_t open = whole.find('"'); open != std::string::npos;) {
    std::size_t close = whole.find('"', open + 1);
    bool has_quote = false;
    for (; close != std::string::npos && whole[close + 1] == '"'; close = whole.find('"', close + 2)) has_quote = true;
    if (close == std::string::npos) break;
    const std::string_view text = std::string_view(whole).substr(open + 1, close - open - 1);
    const bool is_plain = !has_quote && text.find_first_of(special) == std::string_view::npos && trimmed(text) == text;
    if (is_plain && !text.empty() && text != kEndOfCopy) return true;
    open = whole.find('"', close + 1);
  }
  return false;
}

// The key that a header lacks, if any.
std::optional<std::string> missing_key(const Names& header, const Names& key) {
  for (const std::string& name : respelled(key, header)) {
    if (!contains(header, name)) return name;
  }
  return std::nullopt;
}

void refuse_repeated_names(const Names& columns, std::size_t line) {
  std::set<std::string> seen;
  for (const std::string& name : columns) {
    if (!name.empty() && !seen.insert(name).second) throw Refusal(line, "column " + shown(name) + " is named twice");
  }
}

// Sorting a file moves its header down, and the rows above it must not pass for a title.
std::size_t count_title_lines(std::span<const std::string> head, const Reading& header, std::size_t first) {
  std::size_t count = 0;
  for (std::size_t index = first; index < header.start; ++index) {
    const Names fields = read_at(head, index, header.dialect).fields;
    const std::size_t filled = filled_fields(fields);
    if (fields.size() == header.fields.size() && filled > 1 && filled * 2 > filled_fields(header.fields)) {
      throw Refusal(index + 1, "this looks like a row, but the header is on line " + std::to_string(header.start + 1) +
                                   "\nHINT:  Move the header up, or pass --skip " + std::to_string(header.start) +
                                   " to leave out what is above it.");
    }
    if (!trimmed(head[index]).empty()) ++count;
  }
  return count;
}

// Of all readings, the first that ranks highest. Rank 0 is no match.
template <typename Rank>
std::optional<Reading> best_reading(std::span<const std::string> head, const std::vector<Dialect>& candidates,
                                    Rank rank) {
  std::optional<Reading> best;
  std::size_t best_rank = 0;
  for (std::size_t start = 0; start < head.size(); ++start) {
    for (const Dialect& dialect : candidates) {
      Reading reading = read_at(head, start, dialect);
      if (const std::size_t its_rank = rank(reading); its_rank > best_rank) {
        best_rank = its_rank;
        best = std::move(reading);
      }
    }
    // A header of several columns needs no second opinion, and a row could only mimic it.
    if (best_rank > 1) break;
  }
  return best;
}

// The true header may be an earlier line that does not parse.
std::string unreadable_line(std::span<const std::string> head, const Reading& taken) {
  for (std::size_t index = 0; index < taken.start; ++index) {
    if (!trimmed(head[index]).empty() && read_at(head, index, taken.dialect).fields.empty()) {
      return "\nDETAIL:  Line " + std::to_string(index + 1) + " has a quote that is not closed, or text after one.";
    }
  }
  return "";
}

Layout with_header(std::span<const std::string> head, Syntax syntax, const Expected& expected) {
  const InputOptions& options = expected.options.input;
  const std::vector<Dialect> candidates = dialects(options, syntax);
  const std::optional<Reading> header = best_reading(head, candidates, [&](const Reading& reading) {
    return names_key(cells_of(reading), expected) ? filled_fields(reading.fields) : 0;
  });
  if (!header) {
    const auto widest = best_reading(head, candidates, [](const Reading& each) { return filled_fields(each.fields); });
    if (!widest) throw Refusal("the file has no header and no rows");
    const Names names = names_of(cells_of(*widest), expected.key, expected);
    throw Refusal(
        widest->start + 1,
        "the header lacks the key column " + shown(missing_key(names, expected.key).value_or("")) + ": it has " +
            shown(join(names)) + unreadable_line(head, *widest) +
            "\nHINT:  See --format, --delimiter, --skip, --rename and, for a file of rows alone, --no-header.");
  }
  Layout layout{header->dialect, names_of(cells_of(*header), expected.known, expected),
                count_title_lines(head, *header, options.skip), header->end};
  layout.header = header_names(header->fields, {});
  if (expected.columns.empty() && expected.options.merge.extra_columns != "skip") name_filled_columns(head, layout);
  refuse_repeated_names(layout.columns, header->start + 1);
  return layout;
}

// Hive's own delimiter occurs in no text, so it settles the matter. Another must be the only one to fit every row.
Layout without_header(std::span<const std::string> head, Syntax syntax, const Expected& expected) {
  const InputOptions& options = expected.options.input;
  const Names columns =
      options.columns.empty() ? expected.positional : header_names(split_names(options.columns), expected.known);
  if (columns.empty()) throw UsageError("a file without a header needs --columns");
  if (const auto missing = missing_key(columns, expected.key)) throw UsageError("--columns lacks " + shown(*missing));
  refuse_repeated_names(columns, 1);

  std::vector<Dialect> best;
  std::pair<std::size_t, std::size_t> best_rank;
  for (const Dialect& dialect : dialects(options, syntax)) {
    std::pair<std::size_t, std::size_t> rank;  // Rows that fit, and failing that fields.
    for (std::size_t start = 0; start < head.size();) {
      Reading reading = read_at(head, start, dialect);
      if (dialect.delimiter == kHiveDelimiter && reading.fields.size() > 1) return {dialect, columns};
      while (reading.fields.size() > columns.size() && reading.fields.back().empty()) reading.fields.pop_back();
      rank.first += reading.fields.size() == columns.size() ? 1 : 0;
      rank.second += reading.fields.size();
      start = reading.end;
    }
    if (rank > best_rank) best.clear();
    if (rank >= best_rank) best.push_back(dialect);
    best_rank = std::max(best_rank, rank);
  }
  if (best.size() > 1 && best_rank.first > 0 && columns.size() > 1) {
    throw Refusal("both " + shown({&best[0].delimiter, 1}) + " and " + shown({&best[1].delimiter, 1}) +
                  " could be the delimiter\nHINT:  Say which with --delimiter.");
  }
  return {columns.size() == 1 && syntax == Syntax::kHive ? best.back() : best.front(), columns};
}

// mysql writes a header, and COPY only if it is asked to. A first line is one if it names the key, or if half of its
// fields name columns: a header whose key has another name must be refused, and not loaded as a row.
bool starts_with_row(std::span<const std::string> head, const Expected& expected) {
  const auto first = std::ranges::find_if(head, [](const std::string& line) { return !trimmed(line).empty(); });
  if (expected.positional.empty()) return false;
  if (first == head.end()) return true;
  const Reading line = read_at(head, first - head.begin(), dialects(expected.options.input, Syntax::kText).front());
  if (contains(line.fields, std::string(kHiveNull))) return true;
  const Names cells = cells_of(line);
  const auto named = std::ranges::count_if(names_of(cells, expected.known, expected),
                                           [&](const std::string& name) { return contains(expected.known, name); });
  return named == 0 || (2 * named < std::ssize(cells) && !names_key(cells, expected));
}

}  // namespace

Layout find_layout(std::span<const std::string> head, Syntax syntax, const Expected& expected) {
  const InputOptions& options = expected.options.input;
  const bool headerless = options.no_header || syntax == Syntax::kHive || !options.columns.empty() ||
                          (syntax == Syntax::kText && starts_with_row(head, expected));
  Layout layout = headerless ? without_header(head, syntax, expected) : with_header(head, syntax, expected);
  layout.has_header = !headerless;
  layout.has_empty_text = options.exact || !quotes_needlessly(head, layout.dialect.delimiter);
  return layout;
}

bool names_key(const Names& cells, const Expected& expected) {
  return !missing_key(names_of(cells, expected.key, expected), expected.key);
}

Names fields_of(const std::string& line, const Dialect& dialect) { return read_at({&line, 1}, 0, dialect).fields; }

std::size_t filled_fields(const Names& fields) {
  return std::ranges::count_if(fields, [](const std::string& field) { return !field.empty(); });
}

}  // namespace zipper::cli
