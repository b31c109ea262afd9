find_package(BZip2 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Iconv REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET zlib libzstd liblzma libarchive libzip expat)
pkg_check_modules(Pqxx REQUIRED IMPORTED_TARGET libpqxx>=6.4 libpq)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(zipper_cli_flags INTERFACE)
target_include_directories(zipper_cli_flags INTERFACE "${PROJECT_SOURCE_DIR}/src")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # It sees overlapping copies in "literal" + std::string. The second flag is for clang-tidy, which lacks the first.
  target_compile_options(zipper_cli_flags INTERFACE -Wno-restrict -Wno-unknown-warning-option)
endif()

# All that reads files, and needs no server. The fuzzer builds it too, with flags of its own.
file(GLOB reading_sources CONFIGURE_DEPENDS formats/*.cpp input/*.cpp hive.cpp names.cpp spelling.cpp text.cpp)
add_library(zipper_cli_reading INTERFACE)
target_sources(zipper_cli_reading INTERFACE ${reading_sources})
target_include_directories(zipper_cli_reading SYSTEM INTERFACE "${CSV_INCLUDE_DIR}")
target_link_libraries(zipper_cli_reading INTERFACE zipper_cli_flags BZip2::BZip2 Iconv::Iconv PkgConfig::Codecs
                                                   simdjson::simdjson "${CSV_LIBRARY}")

file(GLOB sources CONFIGURE_DEPENDS main.cpp arguments/*.cpp commands/*.cpp output/*.cpp server/*.cpp stream/*.cpp)
add_executable(zipper ${sources})
target_link_libraries(zipper PRIVATE zipper_cli_reading CLI11::CLI11 PkgConfig::Pqxx Threads::Threads)
set_source_files_properties(arguments/parse.cpp server/extension.cpp
  PROPERTIES COMPILE_DEFINITIONS ZIPPER_VERSION="${PROJECT_VERSION}")
install(TARGETS zipper COMPONENT command)

if(ZIPPER_ARROW)
  add_subdirectory(arrow)
endif()
