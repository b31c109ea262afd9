// The functions on whole rows that generated SQL calls.
#include "catalog/equality.h"
#include "catalog/row_json.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_same_values) { PG_RETURN_BOOL(same_records(fcinfo)); }

ZIPPER_FUNCTION(zipper_row_json) { return row_json(PG_GETARG_DATUM(0), fcinfo->flinfo); }

ZIPPER_FUNCTION(zipper_plain_json) { return row_json(PG_GETARG_DATUM(0), fcinfo->flinfo, true); }
