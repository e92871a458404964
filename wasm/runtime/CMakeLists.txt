file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

if(NOT EMSCRIPTEN)
  set(science "${CMAKE_SOURCE_DIR}/.toolchain/science")
  # Only the worker's JavaScript calls into these.
  list(FILTER sources EXCLUDE REGEX "/(exports|lifecycle|local_time|signal_polling)\\.cpp$")
  add_library(native_runtime STATIC ${sources} "${CMAKE_SOURCE_DIR}/tests/native/host.cpp")
  target_include_directories(native_runtime SYSTEM PUBLIC "${science}/include/python3.14")
  # CPython calls through pointers of other types than the functions have.
  target_compile_options(native_runtime PUBLIC $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
  target_link_libraries(native_runtime PUBLIC exercise "${science}/lib/libpython3.14.so")
  set(codec_sources ${sources})
  list(FILTER codec_sources INCLUDE REGEX "/codec/[^/]*\\.cpp$")
  set_source_files_properties(${codec_sources} PROPERTIES COMPILE_OPTIONS "${COVERAGE}")
  add_executable(native_python "${CMAKE_SOURCE_DIR}/tests/native/python.cpp")
  set_target_properties(native_python PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
  target_link_libraries(native_python PRIVATE native_runtime)
  return()
endif()

# runtime.so: a side module for Pyodide, built against conda-forge's headers of the same Python version.
set(python_headers "${CMAKE_BINARY_DIR}/python")
file(COPY "${TOOLCHAIN}/include/python3.14/" DESTINATION "${python_headers}" PATTERN pyconfig.h EXCLUDE)

# Those headers describe a 64-bit machine.
file(READ "${TOOLCHAIN}/include/python3.14/pyconfig.h" config)
string(REGEX REPLACE "(#define (SIZEOF|ALIGNOF)_(LONG|SIZE_T|VOID_P|UINTPTR_T|PTHREAD_T)) 8" "\\1 4" config "${config}")
string(REGEX REPLACE "#define HAVE_GCC_(UINT128_T|ASM_[A-Z0-9_]+) 1" "" config "${config}")
file(GENERATE OUTPUT "${python_headers}/pyconfig.h" CONTENT "${config}")

add_executable(runtime ${sources})
set_target_properties(runtime PROPERTIES SUFFIX ".so" RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
target_include_directories(runtime SYSTEM PRIVATE "${python_headers}")
target_link_options(runtime PRIVATE -sSIDE_MODULE=2)
target_link_libraries(runtime PRIVATE exercise)
