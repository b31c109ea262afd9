-- psql goes on after a failed command, so success is passed back as a value that must be a boolean.
\set ran `pgbench -n -M prepared -t $((:keys / 50)) -D keys=:keys -D n=0 -f work/single.pgbench :DBNAME >/dev/null && echo true`
SELECT :'ran'::boolean;
