cmake_minimum_required(VERSION 3.22)
project(skua VERSION 0.1.0 LANGUAGES C)

set(SKUA_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
option(SKUA_WERROR "Treat warnings as errors" OFF)

find_program(CMAKE_C_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_C_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER "")
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")
set(CMAKE_C_FLAGS_DEBUG "-Og -g")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE SKUA_VERSION="${PROJECT_VERSION}")
# Vectors are untyped buffers read at several widths, and results must not depend on fused multiply-add.
add_compile_options(-fno-strict-aliasing -ffp-contract=off -ffunction-sections -fdata-sections)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-unused-parameter -Wno-missing-field-initializers $<$<BOOL:${SKUA_WERROR}>:-Werror>)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)
if(SKUA_SANITIZE)
  add_compile_options(-fsanitize=${SKUA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SKUA_SANITIZE})
endif()

include(cmake/layers.cmake)
include(cmake/tests.cmake)
include(cmake/install.cmake)
