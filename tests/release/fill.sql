-- Leaves each kind of state that an update or a dump could lose. It must run on every released version.
CREATE EXTENSION zipper;
CREATE TABLE prices (id int, price numeric, note text);
SELECT zipper_track('prices', 'id', ignore => 'note', max_deleted => 0.5);
CREATE TABLE feed (id int, price numeric, note text, day date);
INSERT INTO feed VALUES
  (1, 10, 'a', '2020-01-01'), (2, 20, 'b', '2020-01-01'),
  (1, 11, 'a', '2020-01-02'),
  (1, 10, 'a', '2020-01-03'), (2, 20, 'b', '2020-01-03'),
  (2, 21, 'b', '2020-01-04'),
  (2, 20, 'b', '2020-01-05');

-- Neither of the last two loads changes a row: only zipper's own records know of them.
SELECT zipper_merge('prices', 'feed', '2020-01-01', 'snapshot', 'day');
SELECT zipper_merge('prices', 'feed', '2020-01-03', 'snapshot', 'day');
SELECT zipper_merge('prices', 'feed', '2020-01-05', 'changes', 'day');
SELECT zipper_create_views('prices');

CREATE TABLE accounts (id int PRIMARY KEY, owner text);
INSERT INTO accounts VALUES (1, 'a');
SELECT zipper_follow('accounts');
