find_package(PkgConfig REQUIRED)
pkg_check_modules(CLIENT_LIBRARIES REQUIRED IMPORTED_TARGET libpqxx libpq)

# random_lives.sh runs it, as it needs servers that it may crash.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(whole_test ${sources} ../client/support/session.cpp ../client/support/spelling.cpp)
target_include_directories(whole_test PRIVATE . ../client)
target_compile_options(whole_test PRIVATE -O0)
# The model plays all loads anew for each step.
set_source_files_properties(model.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(whole_test PRIVATE PkgConfig::CLIENT_LIBRARIES GTest::gtest_main)
