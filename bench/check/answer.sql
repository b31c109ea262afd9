SELECT jsonb_build_object('answer', :answer) AS checksum, plan_nodes(format(:'query', :'condition')) AS plan \gset
