// Small values of the type numeric, read and made without its arithmetic.
#pragma once

#include "pg/postgres.h"

#include "core/value_forms.h"

namespace zipper {

// Its shortest form. Nothing for NaN, an infinity, or a number that is too long.
std::optional<core::Decimal> decimal_of(Datum numeric);
// What the type would read from the number's text.
Datum numeric_of(core::Decimal decimal);

}  // namespace zipper
