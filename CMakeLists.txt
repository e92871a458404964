# Configure with one of the presets in CMakePresets.json.
cmake_minimum_required(VERSION 4.4)
project(pyfence CXX)

option(PYFENCE_FUZZ "Instrument the libraries for libFuzzer and add the fuzz targets (Clang only)" OFF)

if(NOT EMSCRIPTEN AND NOT PYFENCE_FUZZ
   AND (NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16))
  message(FATAL_ERROR "The native build needs GCC 16 or later as g++ on PATH, but ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}.")
endif()

# Shipped code may use only the parts of C++23 that Emscripten's libc++ 19 has.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(TOOLCHAIN "${CMAKE_SOURCE_DIR}/.toolchain/build")
set(GENERATED "${CMAKE_SOURCE_DIR}/build/generated")

add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
if(EMSCRIPTEN)
  add_compile_options(-O2 -DNDEBUG -fPIC -fvisibility=hidden -fwasm-exceptions)
  add_link_options(-O2 -fwasm-exceptions)
else()
  add_compile_options(-g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(PYFENCE_FUZZ)
  set(COVERAGE -fsanitize=fuzzer-no-link)
  set(CMAKE_LINKER_TYPE LLD)
endif()

# Adds wasm/<name> as a static library that links the layers named after it. `npm run lint` checks the includes.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "wasm/${name}/*.cpp")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC wasm "${GENERATED}")
  target_link_libraries(${name} PUBLIC ${ARGN})
  target_compile_options(${name} PRIVATE ${COVERAGE})
endfunction()

add_layer(support)

add_layer(syntax support)
# As one translation unit it builds in a quarter of the time, and the parser's small rules are inlined.
set_target_properties(syntax PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_custom_command(
  OUTPUT "${GENERATED}/syntax/unicode_tables.inc"
  COMMAND "${TOOLCHAIN}/bin/node" "${CMAKE_SOURCE_DIR}/scripts/generate/unicode-tables.ts" "${GENERATED}/syntax/unicode_tables.inc"
  DEPENDS scripts/generate/unicode-tables.ts scripts/generate/unicode_tables.py node_modules/pyodide/package.json)
target_sources(syntax PRIVATE "${GENERATED}/syntax/unicode_tables.inc")
if(EMSCRIPTEN)
  add_executable(syntax_probe EXCLUDE_FROM_ALL tests/syntax/probe.cpp)
  set_target_properties(syntax_probe PROPERTIES SUFFIX .mjs)
  target_link_libraries(syntax_probe PRIVATE syntax)
  target_link_options(syntax_probe PRIVATE --no-entry -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB -sENVIRONMENT=node
    -sEXPORTED_FUNCTIONS=_malloc,_free,_inspect,_accepts -sEXPORTED_RUNTIME_METHODS=HEAPU8,UTF8ToString)
endif()

add_layer(policy syntax)
add_custom_command(
  OUTPUT "${GENERATED}/policy/python_names.h"
  COMMAND "${TOOLCHAIN}/bin/node" "${CMAKE_SOURCE_DIR}/scripts/generate/python-names.ts" "${GENERATED}/policy/python_names.h"
  DEPENDS scripts/generate/python-names.ts node_modules/pyodide/package.json)
target_sources(policy PRIVATE "${GENERATED}/policy/python_names.h")

add_layer(guard policy)

add_layer(exercise guard)
# The toolchain's other headers are for the host, and must not reach Emscripten.
file(COPY "${TOOLCHAIN}/include/nlohmann" DESTINATION "${CMAKE_BINARY_DIR}/json")
target_include_directories(exercise SYSTEM PRIVATE "${CMAKE_BINARY_DIR}/json")
target_compile_definitions(exercise PRIVATE JSON_NO_IO)

if(EMSCRIPTEN)
  # Built for the web only: js/guard/bindings.ts hands it the bytes, so that no bundler meets a Node import.
  file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS wasm/bindings/*.cpp)
  add_executable(guard_wasm ${binding_sources})
  set_target_properties(guard_wasm PROPERTIES OUTPUT_NAME guard SUFFIX .mjs)
  target_link_libraries(guard_wasm PRIVATE exercise embind)
  target_link_options(guard_wasm PRIVATE --no-entry -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=web -sDYNAMIC_EXECUTION=0
    -sFILESYSTEM=0 -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=4MB -sINITIAL_HEAP=1MB
    -sINCOMING_MODULE_JS_API=instantiateWasm -Oz -sMALLOC=emmalloc -sTEXTDECODER=2)
  # pyfence/guard has a size budget (tests/guard/size.test.mjs), so code outside policy.check is compiled for size.
  target_compile_options(exercise PRIVATE -Oz)
  target_compile_options(guard_wasm PRIVATE -Oz)
  target_compile_options(support PRIVATE -Os)
  target_compile_options(policy PRIVATE -Os)
  foreach(layer syntax guard)
    target_compile_options(${layer} PRIVATE -fno-unroll-loops)
  endforeach()
else()
  # The fuzz preset defines this target too, because clang-tidy reads that preset's compile commands.
  find_package(Catch2 3 REQUIRED PATHS "${TOOLCHAIN}" NO_DEFAULT_PATH)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/*.test.cpp)
  add_executable(core_tests ${test_sources})
  target_compile_definitions(core_tests PRIVATE PROJECT_ROOT="${CMAKE_SOURCE_DIR}")
  target_link_libraries(core_tests PRIVATE exercise Catch2::Catch2WithMain)
endif()

if(PYFENCE_FUZZ)
  add_custom_target(fuzzers)
  foreach(target syntax rules documents values)
    add_executable(fuzz_${target} tests/fuzz/${target}.cpp)
    target_link_libraries(fuzz_${target} PRIVATE exercise)
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${target})
  endforeach()
  target_link_libraries(fuzz_values PRIVATE native_runtime)
  # Tracing the comparisons of the spelling hints would take nine tenths of fuzz_rules's time.
  set_source_files_properties(wasm/support/strings.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
endif()

add_subdirectory(wasm/runtime)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Parsing the standard headers is most of an unoptimized compile. The other presets still catch a missing include.
  target_precompile_headers(policy PRIVATE <algorithm> <functional> <map> <memory_resource> <optional> <ranges> <set>
    <string> <unordered_map> <unordered_set> <vector>)
  foreach(target guard exercise native_runtime)
    target_precompile_headers(${target} REUSE_FROM policy)
  endforeach()
endif()
