// What core/refill.h does for other writes, under the rules of extracts. While a key's events are taken again, each
// gets the values that its journaled input has: those that it left out from what the key holds just then, and its own
// values of the ignored columns.
#pragma once

#include "core/extracted_rows.h"

namespace zipper::core {

class ExtractRefill final : public Refiller {
 public:
  // `listed` are the inputs behind NewEvents::rows.
  ExtractRefill(const KeyLoad& load, const Resolution& resolution, std::span<const Input* const> listed,
                KeyFacts& facts, Recaller& recaller)
      : load_(load), resolution_(resolution), listed_(listed), facts_(facts), recaller_(recaller) {}

  bool is_silent(Time at) override { return has_only_rejects(at, recaller_); }
  bool begin(Time from, bool moves_versions) override;
  ValueId dated(Time at, ValueId stored, ValueId before) override;
  ValueId listed(const Listing& listing, std::int32_t new_row, ValueId before) override;

 private:
  ValueId complete(std::span<const Input> rivals, ValueId stored, ValueId before);

  const KeyLoad& load_;
  const Resolution& resolution_;
  std::span<const Input* const> listed_;
  KeyFacts& facts_;
  Recaller& recaller_;
  std::span<const Input> recalled_;
  ExtractedRows extracted_;
};

}  // namespace zipper::core
