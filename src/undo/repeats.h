// Tells why an undo changes nothing, where that is because later loads said the same.
#pragma once

#include "catalog/table.h"
#include "core/undo.h"

namespace zipper {

class Repeats {
 public:
  void add(core::Echoes::Echo echo);
  // Each once, by load.
  std::span<const core::Echoes::Echo> echoes() const { return echoes_; }
  // In a NOTICE, if there are such loads.
  void tell(int64 undone) const;

 private:
  Vector<core::Echoes::Echo> echoes_;
};

}  // namespace zipper
