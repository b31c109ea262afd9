SELECT zipper_rollback('h', :'to_date');
