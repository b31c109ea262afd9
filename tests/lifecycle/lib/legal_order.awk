# Reads a list of pg_restore's items, and then the output of --list --verbose, which has their dependencies. Prints the
# items in an order that pg_restore --jobs could take.
# Of the items that are ready, those that match `first` come first, then those that match `second`, then the rest.
# `seed` orders the items within each of those groups.

/^[0-9]+;/ { item = $1 + 0 }

/^[0-9]+;/ && NR == FNR {
  items[++count] = item
  line[item] = $0
  seed = (seed * 75 + 74) % 65537
  rank[item] = ($0 ~ first ? 0 : $0 ~ second ? 1 : 2) * 65537 + seed
}

/^;\tdepends on:/ {
  needs[item] = substr($0, index($0, ":") + 1)
  if (item in line && line[item] ~ / TABLE DATA /) rows_of[$4] = item
}

# As in pg_restore, what depends on a table also waits for that table's rows.
function is_ready(item, others, each, other) {
  split(needs[item], others, " ")
  for (each in others) {
    other = others[each] in rows_of ? rows_of[others[each]] : others[each]
    if (other != item && other in line && !(other in done)) return 0
  }
  return 1
}

END {
  for (step = 1; step <= count; ++step) {
    best = ""
    for (place = 1; place <= count; ++place) {
      item = items[place]
      if (!(item in done) && (best == "" || rank[item] < rank[best]) && is_ready(item)) best = item
    }
    if (best == "") exit 1
    done[best] = 1
    print line[best]
  }
}
