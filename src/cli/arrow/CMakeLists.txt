# Looked for under this prefix alone: on CMAKE_PREFIX_PATH, its other libraries would replace the system's for libpq.
find_library(arrow_library arrow PATHS "${ZIPPER_ARROW}" PATH_SUFFIXES lib REQUIRED NO_DEFAULT_PATH NO_CACHE)
find_library(parquet_library parquet PATHS "${ZIPPER_ARROW}" PATH_SUFFIXES lib REQUIRED NO_DEFAULT_PATH NO_CACHE)
find_library(orc_library orc PATHS "${ZIPPER_ARROW}" PATH_SUFFIXES lib REQUIRED NO_DEFAULT_PATH NO_CACHE)

# Older releases build too, but are not tested, and some misread dates.
file(STRINGS "${ZIPPER_ARROW}/include/arrow/util/config.h" arrow_version REGEX "^#define ARROW_VERSION_MAJOR ")
string(REGEX MATCH "[0-9]+" arrow_version "${arrow_version}")
if(NOT arrow_version GREATER_EQUAL 25)
  message(FATAL_ERROR "zipper needs Apache Arrow 25 or later, but ${ZIPPER_ARROW} has ${arrow_version}.")
endif()
cmake_path(GET arrow_library PARENT_PATH library_dir)

add_executable(zipper-arrow cells.cpp main.cpp orc_cells.cpp writer.cpp ../spelling.cpp)
target_include_directories(zipper-arrow SYSTEM PRIVATE "${ZIPPER_ARROW}/include")
# conda-forge's Arrow needs the C++ library that lies beside it.
target_link_directories(zipper-arrow PRIVATE "${library_dir}")
target_link_libraries(zipper-arrow PRIVATE zipper_cli_flags "${parquet_library}" "${arrow_library}" "${orc_library}")
# The Debian package brings the libraries in the first folder.
set_target_properties(zipper-arrow PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/zipper;${library_dir}")
add_dependencies(zipper zipper-arrow)
install(TARGETS zipper-arrow COMPONENT arrow)
