SELECT jsonb_build_object('versions', count(*), 'values', sum(balance)) AS checksum
FROM h WHERE id = :id AND start_date > '2023-01-01' \gset
