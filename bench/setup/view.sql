-- The filter keeps every row, but the view cannot be taken for its table.
CREATE VIEW snap_view AS SELECT * FROM snap WHERE balance >= 0;
