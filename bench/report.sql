-- Prints the runs as Markdown.
SELECT format(E'%s keys, medians of %s. PostgreSQL %s on %s cores (%s), with `%s`.\n',
              to_char(:keys, 'FM999,999,999'), :runs, current_setting('server_version'), :cores, :'cpu', :'settings');

SELECT E'| Work | Method | ms | Range | WAL, MB | Memory, MB | Rows read | Ratio | Target |\n'
       '|---|---|--:|--:|--:|--:|--:|--:|---|'
WHERE EXISTS (TABLE runs);

WITH medians AS (
  SELECT work, label, target, keys, min(id) AS id, min(ms) AS least, max(ms) AS most,
         percentile_cont(0.5) WITHIN GROUP (ORDER BY ms)::numeric AS ms,
         percentile_disc(0.5) WITHIN GROUP (ORDER BY wal_bytes) AS wal_bytes,
         max(peak_bytes) AS peak_bytes, max(scanned) AS scanned
  FROM runs JOIN best_settings USING (work, label)
  GROUP BY work, label, target, keys
), compared AS (
  SELECT *, row_number() OVER w = 1 AS is_first, round(ms / keys / first_value(ms / keys) OVER w, 2) AS ratio
  FROM medians WINDOW w AS (PARTITION BY work ORDER BY id)
)
SELECT format('| %s | %s | %s | %s-%s | %s | %s | %s | %s | %s |',
              CASE WHEN is_first THEN work END, regexp_replace(label, '/(.*)', ' (\1)'),
              round(ms, (ms < 100)::int), round(least), round(most), round(wal_bytes / 2 ^ 20::numeric, 1),
              round(peak_bytes / 2 ^ 20::numeric), scanned, CASE WHEN NOT is_first THEN ratio END,
              target || CASE WHEN ratio >= target THEN ', met' ELSE ', **missed**' END)
FROM compared ORDER BY id;

SELECT E'\nRatio: how many times as fast as this method the first one of its work is. Memory: the peak growth of the '
       'session''s address space, parallel workers left out. Rows read: of the history table, by any scan.'
WHERE EXISTS (TABLE runs);

SELECT format(E'\n%s: the plans %s.', work,
              CASE WHEN count(DISTINCT plan) = 1 THEN 'are the same: ' || min(plan)
                   ELSE '**differ**: ' || string_agg(label || ': ' || plan, '; ' ORDER BY id) END)
FROM runs WHERE plan IS NOT NULL GROUP BY work ORDER BY min(id);

SELECT E'\n' || line FROM notes ORDER BY id;
