file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(zipper_cli_tests ${sources})
target_link_libraries(zipper_cli_tests PRIVATE GTest::gtest_main)
target_compile_definitions(zipper_cli_tests PRIVATE ZIPPER_BIN_DIR="$<TARGET_FILE_DIR:zipper>"
                                                    ZIPPER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The tests spend their time in other processes, and GoogleTest's macros are slow to optimise.
target_compile_options(zipper_cli_tests PRIVATE -O0)
add_dependencies(zipper_cli_tests zipper)
gtest_discover_tests(zipper_cli_tests TEST_PREFIX cli. NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)
