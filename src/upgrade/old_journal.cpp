// One record held a part of a load: a string of letters, each of which takes its share of an array of numbers and of
// one of texts. Key 7 of a table (k, v, start, end) is observed on day 3, and its version of day 1 is closed:
//
//   letters  k    o    p                     i
//   numbers       3    1 3
//   texts    7         7 Oslo day-1 open     7 Bern day-3 open
#include "upgrade/old_journal.h"

#include "journal/columns.h"
#include "journal/loads.h"

namespace zipper {
namespace {

using Kind = Entry::Kind;

// The letters that begin a step: of a key, and of a scope, whose mask is among the numbers.
constexpr char kKeyLetter = 'k';
constexpr char kScopeLetter = 's';
// Changes were stored as their count, and then each column's place in the layout with its value.
constexpr int64 kNoChanges = -1;

// Its parts are filled in by OldValues::parse(), and so must not move.
struct OldEntry {
  Entry entry;
  Period resized{};
};

struct OldStep {
  KeyMask mask;
  Row key;
  bool is_key_lost = false;
  Vector<OldEntry*> entries{};
};

class Decoder {
 public:
  Decoder(const Table& table, OldLayouts::Layout layout, OldValues& values, const OldRecord& part)
      : table_(table),
        layout_(layout),
        values_(values),
        numbers_(part.numbers("numbers")),
        texts_(part.texts("texts")) {}

  OldStep* step(char letter) {
    const KeyMask mask = letter == kKeyLetter ? table_.key.all() : static_cast<KeyMask>(number());
    auto* step = make<OldStep>(OldStep{mask, make_row(table_.width())});
    table_.key.for_each(step_columns(table_, mask), [&](const KeyColumn& column) {
      const char* text = take(1).front();
      if (text == nullptr) refuse_old_record();
      values_.expect(column.index, text, step->key, &step->is_key_lost);
    });
    return step;
  }

  // Entry::Kind has kept the letters.
  OldEntry* entry(char letter) {
    auto* old = make<OldEntry>(OldEntry{{static_cast<Kind>(letter)}});
    Entry& entry = old->entry;
    if (strchr("ou+-bewntricpdx", letter) == nullptr) refuse_old_record();
    if (strchr("ou+-bewntr", letter) != nullptr) entry.at = Time{number()};
    if (strchr("cpd", letter) != nullptr) entry.before = row(&entry.is_before_lost);
    if (strchr("ic", letter) != nullptr) entry.after = row(&entry.is_after_lost);
    if (letter == 'p') old->resized = {Time{number()}, Time{number()}};
    if (letter == 't') entry.changes = changes(&entry.are_changes_lost);
    if (letter == 'r') entry.changes = rank(&entry.are_changes_lost);
    return old;
  }

 private:
  int64 number() {
    if (numbers_.empty()) refuse_old_record();
    return std::exchange(numbers_, numbers_.subspan(1)).front();
  }

  std::span<const char* const> take(std::size_t count) {
    if (texts_.size() < count) refuse_old_record();
    return std::exchange(texts_, texts_.subspan(count)).first(count);
  }

  Row row(bool* is_lost) {
    const std::span<const char* const> stored = take(layout_.width);
    const Row row = make_row(table_.width());
    for (const OldLayouts::Source& source : layout_.sources) {
      values_.expect(source.column, source.place == kNoColumn ? source.fill : stored[source.place], row, is_lost);
    }
    return row;
  }

  // Changes of which one column is gone no longer say what was done, and have no columns.
  const Correction* changes(bool* is_lost) {
    const int64 count = number();
    if (count == kNoChanges) return nullptr;
    auto* changes = make<Correction>(Correction{{}, make_row(table_.width())});
    for (int64 left = count; left > 0; --left) {
      const auto* source = std::ranges::find(layout_.sources, number(), &OldLayouts::Source::place);
      const char* text = take(1).front();
      if (source == layout_.sources.end() || table_.columns[source->column].kind == ColumnKind::kKey) continue;
      changes->columns.push_back(table_.columns[source->column]);
      values_.expect(source->column, text, changes->values, is_lost);
    }
    if (std::ssize(changes->columns) != count) changes->columns.clear();
    return changes;
  }

  // It was the text of an array, with an element for each of the sequence columns of that time.
  const Correction* rank(bool* is_lost) {
    const char* stored = take(1).front();
    if (stored == nullptr) return nullptr;
    Row texts;
    int count = 0;
    deconstruct_array(DatumGetArrayTypeP(OidInputFunctionCall(F_ARRAY_IN, pstrdup(stored), TEXTOID, -1)), TEXTOID, -1,
                      false, TYPALIGN_INT, &texts.values, &texts.nulls, &count);
    auto* rank = make<Correction>(Correction{{}, make_row(table_.width())});
    if (count != std::ssize(table_.sequence)) return rank;
    for (int place = 0; place < count; ++place) {
      rank->columns.push_back(table_.sequence[place]);
      if (texts.nulls[place]) continue;
      values_.expect(table_.sequence[place].index, TextDatumGetCString(texts.values[place]), rank->values, is_lost);
    }
    return rank;
  }

  const Table& table_;
  OldLayouts::Layout layout_;
  OldValues& values_;
  std::span<const int64> numbers_;
  std::span<const char* const> texts_;
};

void write_step(const Table& table, const OldStep& step, StepWriter& writer) {
  const auto is_of_key = [&](Row row) {
    return !row ||
           (step.mask == table.key.all() && table.key.null_column(row) == nullptr && table.key.equal(step.key, row));
  };
  const bool has_key = !step.is_key_lost && std::ranges::all_of(step.entries, [&](const OldEntry* old) {
    return is_of_key(old->entry.before) && is_of_key(old->entry.after);
  });
  writer.begin(step.mask, has_key ? step.key : Row{});
  for (OldEntry* old : step.entries) {
    Entry& entry = old->entry;
    if (entry.kind == Kind::kResize) table.set_period(entry.after = table.copy(entry.before), old->resized);
    writer.add(entry);
  }
}

}  // namespace

OldLayouts::OldLayouts(const Table& table) {
  for (const Column& column : table.columns) {
    if (column.kind != ColumnKind::kDropped) columns_.push_back(column.index);
  }
}

void OldLayouts::add(const OldRecord& change) {
  const int64 id = change.number("load_id");
  const auto width = static_cast<std::size_t>(change.number("width"));
  if (width > MaxHeapAttributeNumber) refuse_old_record();
  // A dump that was restored twice has left each record twice.
  if (!changes_.empty() && changes_.back().id == id) return;
  changes_.push_back({id, width, std::nullopt, change.text("fill")});
  if (change.has("dropped")) changes_.back().dropped = change.number("dropped");
}

OldLayouts::Layout OldLayouts::find(int64 id) const {
  Assert(fit_table());
  const Change* later = std::ranges::upper_bound(changes_, id, {}, &Change::id);
  if (later == changes_.begin()) refuse_old_record();
  Layout layout{(later - 1)->width, {}};
  Vector<Source>& sources = layout.sources;
  for (int64 place = 0; std::cmp_less(place, layout.width); ++place) sources.push_back({place, nullptr, kNoColumn});
  for (const Change& change : std::span<const Change>(later, changes_.end())) {
    if (change.dropped && *change.dropped < sources.size()) {
      std::copy(sources.begin() + *change.dropped + 1, sources.end(), sources.begin() + *change.dropped);
      sources.truncate(sources.size() - 1);
    } else {
      sources.push_back({kNoColumn, change.fill, kNoColumn});
    }
  }
  if (sources.size() != columns_.size()) refuse_old_record();
  for (std::size_t place = 0; place < sources.size(); ++place) sources[place].column = columns_[place];
  return layout;
}

void convert_commit(const Table& table, const OldRecord& commit) {
  if (!commit.has("action")) refuse_old_record();
  const JournalLoad load{.id = commit.number("load_id"),
                         .action = commit.text("action"),
                         .seq = commit.number("seq"),
                         .committed_at = DatumGetTimestampTz(commit.parsed("committed_at", timestamptz_in)),
                         .edits = {commit.number("added"), commit.number("changed"), commit.number("removed")},
                         .undoes = commit.number("undoes"),
                         .first_at = commit.time("first_at"),
                         .reach = commit.time("reach"),
                         .dated = commit.flag("dated"),
                         .fills = commit.flag("fills"),
                         .lacks_inputs = true,
                         .role = commit.text("role"),
                         .actor = commit.text("actor"),
                         .note = commit.text("note"),
                         .ranked_by = commit.text("ranked_by"),
                         .uncompared = commit.text("uncompared")};
  // Converted rows have all of today's columns, so no value stands in for one.
  if (load.is(kStartAction) && !has_journal_records(table.oid)) list_columns(table, make_row(table.width()));
  store_load(table.oid, load);
}

void convert_steps(const Table& table, const OldLayouts& layouts, OldValues& values, const OldRecord& part) {
  const char* letters = part.text("kinds");
  if (letters == nullptr) refuse_old_record();
  Decoder decoder(table, layouts.find(part.number("layout")), values, part);
  Vector<OldStep*> steps;
  for (const char letter : std::string_view(letters)) {
    if (letter == kKeyLetter || letter == kScopeLetter) {
      steps.push_back(decoder.step(letter));
    } else {
      if (steps.empty()) refuse_old_record();
      steps.back()->entries.push_back(decoder.entry(letter));
    }
  }
  // The journal alone wrote amounts of money in this locale.
  const int level = NewGUCNestLevel();
  set_until_restored("lc_monetary", "C");
  values.parse();
  restore_settings(level);

  StepWriter writer(table);
  for (const OldStep* step : steps) write_step(table, *step, writer);
  writer.flush(part.number("load_id"), part.number("part"));
}

}  // namespace zipper
