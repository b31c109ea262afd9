// The definition of the table that "zipper copy" fills. `table` is its quoted name throughout.
#pragma once

#include "cli/commands/copy_source.h"

namespace zipper::cli {

// Refuses a type of the source's that the target's database lacks, or that does not take the same values there.
void require_same_types(Database& target, const CopySource& source);

// With `continues`, the sequences of serial columns keep their step and range.
void create_table_like(Database& target, const std::string& table, const CopySource& source, bool continues);
// Gives that table the indexes that are quicker to build once the rows are there. Returns what it does not get.
Names complete_table_like(Database& target, const std::string& table, const CopySource& source);

// Refuses columns that differ in more than their order. Returns those that are not generated, as a list in SQL.
std::string require_same_columns(Database& target, const std::string& table, const CopySource& source);

// Sets each serial or identity column past its values, and past those that the sources have drawn.
void advance_serials(Database& target, const std::string& table, const std::vector<CopySource>& sources);

// Makes the table of the rows that repairs took out, or widens it, for the source's. Returns that one's columns.
std::string prepare_rejected(Database& target, const std::string& rejected, const CopySource& source);

}  // namespace zipper::cli
