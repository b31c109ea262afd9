file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(zipper_cli_tests ${sources})
target_link_libraries(zipper_cli_tests PRIVATE GTest::gmock GTest::gtest_main)
target_compile_definitions(zipper_cli_tests PRIVATE ZIPPER_BIN_DIR="$<TARGET_FILE_DIR:zipper>"
                                                    ZIPPER_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                    ZIPPER_ARROW="${ZIPPER_ARROW}")
# The tests spend their time in other processes, and GoogleTest's macros are slow to optimise.
target_compile_options(zipper_cli_tests PRIVATE -O0)
add_dependencies(zipper_cli_tests zipper)
gtest_discover_tests(zipper_cli_tests TEST_PREFIX cli. NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)

file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_executable(zipper_fuzz ${sources})
target_link_libraries(zipper_fuzz PRIVATE zipper_cli_reading)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(zipper_fuzz PRIVATE -O0 -g1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
target_link_options(zipper_fuzz PRIVATE ${sanitizers})
add_test(NAME cli.Fuzz.ADamagedFileIsReadOrRefused COMMAND zipper_fuzz 1 3000)

set(decoder stream/batch.cpp stream/pgoutput.cpp stream/positions.cpp text.cpp)
list(TRANSFORM decoder PREPEND "${PROJECT_SOURCE_DIR}/src/cli/")
add_executable(zipper_fuzz_stream fuzz_stream/main.cpp ${decoder})
target_link_libraries(zipper_fuzz_stream PRIVATE zipper_cli_flags)
target_compile_options(zipper_fuzz_stream PRIVATE -O0 -g1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
target_link_options(zipper_fuzz_stream PRIVATE ${sanitizers})
add_test(NAME cli.Fuzz.ADamagedReplicationMessageIsReadOrRefused COMMAND zipper_fuzz_stream 1 10000)
