add_executable(
  unit_tests
  support/arena.cpp
  support/notation.cpp
  support/stored_key.cpp
  any_order_test.cpp
  edits_test.cpp
  examples_test.cpp
  going_back_test.cpp
  newest_test.cpp
  observe_test.cpp
  repair_test.cpp
  time_test.cpp)
# The client tests lend their dice.
target_include_directories(unit_tests PRIVATE . ../client)
# Optimising the tests would cost more time than it saves.
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE zipper_core GTest::gtest_main)

gtest_discover_tests(unit_tests DISCOVERY_TIMEOUT 60)
