#include "apply/audit.h"

#include "catalog/actor.h"
#include "pg/call.h"

namespace zipper {
namespace {

std::span<const Column> opening_columns(const Table& table) { return {table.audit.data(), 2}; }
std::span<const Column> closing_columns(const Table& table) { return {table.audit.data() + 2, 2}; }

Row signature(const Table& table, const char* actor_name, const char* note_text) {
  const Row row = make_row(table.width());
  const NullableDatum actor = text_value(actor_name);
  const NullableDatum note = text_value(note_text);
  for (const std::span<const Column> columns : {opening_columns(table), closing_columns(table)}) {
    row.set(columns[0].index, actor);
    row.set(columns[1].index, note);
  }
  return row;
}

Row signature(const Table& table) { return signature(table, actor_for(table), note_for(table)); }

// The row of the stored version whose start or end is at `time`, unless the plan changes the key then.
Row keeper_of(const KeyHistory& history, Time Period::*side, Time time) {
  const StoredVersion* signer = core::signer_of<StoredVersion>(history.stored(), history.plan(), side, time);
  return signer != nullptr ? signer->row : Row{};
}

}  // namespace

void sign(const Table& table, KeyHistory& history, std::span<const Signature> signatures) {
  const Row own = signature(table);
  const auto signer_at = [&](Time time) {
    const auto given = std::ranges::lower_bound(signatures, time, {}, &Signature::at);
    return given != signatures.end() && given->at == time ? signature(table, given->actor, given->note) : own;
  };
  const Row nobody = make_row(table.width());
  for (core::Run& run : history.runs()) {
    const Row opener = keeper_of(history, &Period::start, run.period.start);
    const Row closer = run.period.is_open() ? nobody : keeper_of(history, &Period::end, run.period.end);
    history.take_columns(run, opening_columns(table), opener ? opener : signer_at(run.period.start));
    history.take_columns(run, closing_columns(table), closer ? closer : signer_at(run.period.end));
  }
}

void sign_end(const Table& table, Row row) {
  // An end that moves to the commit's time is still the same author's.
  if (table.stamp != nullptr) return;
  copy_values(closing_columns(table), table.period(row).is_open() ? make_row(table.width()) : signature(table), row);
}

}  // namespace zipper
