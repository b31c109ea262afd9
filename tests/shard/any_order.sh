#!/usr/bin/env bash
# Random mixes of loads, INSERTs, rollbacks and retractions on two shards match the naive replay of tests/client.
# shellcheck source=tests/shard/cluster.bash
source "$(dirname "$0")/cluster.bash"
configure_cmake
build_cmake tests/client
start_cluster

create_sharded daily 'k int, v text, n int' k
create_sharded compound 'tenant text, k bigint, v text, n int' 'tenant, k' "grain => 'timestamptz', open_end => 'null'"
for table in daily compound; do
  result=$(ZIPPER_TEST_TABLE=public.$table "$cmake_dir/bin/client_tests" --gtest_filter='AnyOrderOnGivenTable.*') ||
    fail "$result"
  [[ $result == *'PASSED  ] 1 test'* ]] || fail "$result"
done
