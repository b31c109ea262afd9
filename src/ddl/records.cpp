#include "ddl/records.h"

#include "catalog/citus.h"
#include "ddl/command.h"
#include "extracts/listings.h"
#include "journal/loads.h"
#include "journal/reshaping.h"
#include "records/conversion.h"
#include "records/store.h"
#include "records/upkeep.h"
#include "rejects/upkeep.h"
#include "store/reader.h"

extern "C" {
#include <parser/parse_expr.h>
}

namespace zipper {
namespace {

// Whether the expression gives the column's value as it is stored, as it does when a varchar is made longer.
bool keeps_value(Node* value, const FormData_pg_attribute& column) {
  auto* planned = reinterpret_cast<Node*>(expression_planner(static_cast<Expr*>(copyObjectImpl(value))));
  if (IsA(planned, RelabelType)) planned = reinterpret_cast<Node*>(reinterpret_cast<RelabelType*>(planned)->arg);
  return IsA(planned, Var) && reinterpret_cast<Var*>(planned)->varattno == column.attnum &&
         stored_type(exprType(value)) == stored_type(column.atttypid);
}

// Empty if the values stay as they are, or the command is about to fail.
std::optional<Conversion> conversion_of(const Table& table, const AlterTableCmd& command) {
  const Column* column = table.find_column(command.name);
  if (column == nullptr) return std::nullopt;
  ParseState* parser = parser_over(table.oid);
  const FormData_pg_attribute& old = table.attribute(column->index);
  Oid type = old.atttypid;
  int32 modifier = old.atttypmod;
  // The expression of SET EXPRESSION, or else of USING.
  Node* given = command.def;
  if (command.subtype == AT_AlterColumnType) {
    const auto& definition = *reinterpret_cast<const ColumnDef*>(command.def);
    typenameTypeIdAndMod(parser, definition.typeName, &type, &modifier);
    given = definition.raw_default;
  }
  Node* value = given != nullptr
                    ? transformExpr(parser, static_cast<Node*>(copyObjectImpl(given)), EXPR_KIND_ALTER_COL_TRANSFORM)
                    : reinterpret_cast<Node*>(makeVar(1, old.attnum, old.atttypid, old.atttypmod, old.attcollation, 0));
  value = coerce_to_target_type(parser, value, exprType(value), type, modifier, COERCION_ASSIGNMENT,
                                COERCE_IMPLICIT_CAST, -1);
  if (value == nullptr) return std::nullopt;
  assign_expr_collations(parser, value);
  if (keeps_value(value, old)) return std::nullopt;
  return Conversion{column->index, reinterpret_cast<Expr*>(value)};
}

void convert(const Table& table, std::span<const Conversion> conversions) {
  // The coordinator of a distributed table has none of its versions.
  Store* store = is_citus_table(table.oid) ? nullptr : make<Store>(table, AccessShareLock);
  Snapshot snapshot = snapshot_with_own_writes(GetLatestSnapshot());
  convert_records(table, conversions, [&](Row key, Time at, Row& found) {
    for (const Time from : {at, kDawn}) {
      if (store == nullptr || found) return;
      const Vector<StoredVersion> versions = read_versions(*store, key, from, snapshot, from);
      if (!versions.empty()) found = versions[versions.size() > 1 && versions.front().period.end == at ? 1 : 0].row;
    }
  });
  UnregisterSnapshot(snapshot);
  if (store != nullptr) store->close();
}

// nullptr for a table that has no records to convert, or that is not the caller's to lock.
const Table* lock_for_change(Oid relation) {
  if (!has_records(relation) || !compat::owns_relation(relation, GetUserId())) return nullptr;
  const Table* table = find_table(relation, AccessExclusiveLock);
  return table != nullptr && !table->settings.sharded ? table : nullptr;
}

// Each journaled load names the sequence and the uncompared columns that it ran with, and an undo compares those names.
void rename_in_loads(const Table& table, const char* from, const char* to) {
  Table before = table;
  for (Vector<Column>* columns : {&before.sequence, &before.ignored, &before.overwritten}) {
    for (Column column : std::exchange(*columns, {})) {
      if (strcmp(column.name, to) == 0) column.name = from;
      columns->push_back(column);
    }
  }
  for (const auto& renaming : {std::tuple{Field::kRankedBy, ranking_of(before), ranking_of(table)},
                               {Field::kUncompared, uncompared_of(before), uncompared_of(table)}}) {
    if (std::get<1>(renaming) == nullptr || strcmp(std::get<1>(renaming), std::get<2>(renaming)) == 0) continue;
    change_batches(table.oid, RecordKind::kCommit, [&](Batch& /*batch*/, RecordSet& load, bool& is_changed) {
      const auto [field, old_words, new_words] = renaming;
      const char* words = load.text(field, 0);
      is_changed = words != nullptr && strcmp(words, old_words) == 0;
      if (is_changed) load.set(field, 0, new_words);
    });
  }
}

void after_columns_added(const AlterTableStmt& alter) {
  for (const ListCell& cell : cells(alter.cmds)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    if (command.subtype != AT_AddColumn) continue;
    for (const Oid relation : tables_changed_with(alter.relation)) {
      const bool has_listings = BatchScan::in_order(relation, RecordKind::kListing).first().has_value();
      const Table* table = has_listings ? lock_for_change(relation) : nullptr;
      const Column* added =
          table != nullptr ? table->find_column(reinterpret_cast<const ColumnDef*>(command.def)->colname) : nullptr;
      if (added == nullptr || !added->is_data()) continue;
      const std::optional<NullableDatum> value = constant_of(*table, added->index);
      if (value && !value->isnull) extend_listings(*table, *added, *value);
    }
  }
}

}  // namespace

void before_records_change(Node* command) {
  const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt);
  const auto retypes = [](const ListCell& cell) {
    const AlterTableType type = static_cast<AlterTableCmd*>(cell.ptr_value)->subtype;
    return type == AT_AlterColumnType || compat::sets_expression(type);
  };
  if (alter == nullptr || std::ranges::none_of(cells(alter->cmds), retypes)) return;
  for (const Oid relation : tables_changed_with(alter->relation)) {
    const Table* table = lock_for_change(relation);
    Vector<Conversion> conversions;
    for (const ListCell& cell : cells(table != nullptr ? alter->cmds : NIL)) {
      if (!retypes(cell)) continue;
      const auto& retype = *static_cast<AlterTableCmd*>(cell.ptr_value);
      // Of two changes to one column, PostgreSQL applies only the last.
      const auto is_replaced = [&](const Conversion& earlier) {
        return retype.name != nullptr && strcmp(table->columns[earlier.column].name, retype.name) == 0;
      };
      conversions.truncate(std::remove_if(conversions.begin(), conversions.end(), is_replaced) - conversions.begin());
      if (const std::optional<Conversion> conversion = conversion_of(*table, retype))
        conversions.push_back(*conversion);
    }
    if (!conversions.empty()) convert(*table, conversions);
  }
}

void after_records_drop(std::span<const Dropped> all) {
  for (const Dropped& dropped : all) {
    if (dropped.column == nullptr || get_rel_name(dropped.relation) == nullptr) continue;
    drop_from_records(dropped.relation, dropped.column);
    rename_in_rejects(dropped.relation, dropped.column, nullptr);
  }
}

void after_records_change(Node* command) {
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) after_columns_added(*alter);
  const auto* rename = command_as<RenameStmt>(command, T_RenameStmt);
  if (rename == nullptr || (rename->renameType != OBJECT_COLUMN && rename->renameType != OBJECT_ATTRIBUTE)) return;
  for (const Oid relation : tables_changed_with(rename->relation)) {
    rename_in_records(relation, rename->subname, rename->newname);
    rename_in_rejects(relation, rename->subname, rename->newname);
    if (const Table* table = lock_for_change(relation)) rename_in_loads(*table, rename->subname, rename->newname);
  }
}

}  // namespace zipper
