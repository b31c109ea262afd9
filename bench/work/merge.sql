SELECT zipper_merge('h', :'src', :'day', CASE WHEN :full THEN 'snapshot' ELSE 'changes' END);
