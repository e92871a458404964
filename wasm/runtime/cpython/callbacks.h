// The Python functions that the runtime calls. Python registers each with `_pyfence.register` during boot.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/cpython/call.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

enum class BootMode : std::uint8_t {
  // Only the guard, in a host application's own Pyodide.
  Guard,
  Worker,
};

template <std::size_t parameterCount>
struct Callback {
  // A strong reference that is never released.
  PyObject* function = nullptr;

  template <typename... Arguments>
    requires(sizeof...(Arguments) == parameterCount)
  Ref operator()(const Arguments&... arguments) const {
    return callFunction(function, arguments...);
  }
};

// Each member is registered under its name in snake_case.
struct Callbacks {
  // Every mode requires these.
  Callback<0> getCodeSites;
  // They replace the builtins of the same names, and get those builtins' arguments.
  PyObject* eval = nullptr;
  PyObject* exec = nullptr;
  PyObject* compile = nullptr;

  // Only a worker requires these.
  Callback<2> dispatchRequest;  // (operation name, request)
  Callback<1> loadTimeZone;     // (name)
  Callback<0> createMainGlobals;
  Callback<2> prepareScript;     // (source, filename)
  Callback<4> compileUnguarded;  // (source, filename, mode, allows top-level await)
  Callback<2> cacheSourceLines;  // (source, filename)
  Callback<3> beginRun;          // (object names, tools, input)
  Callback<1> endRun;            // (whether to discard tasks)
  Callback<1> startTask;         // (coroutine)
  Callback<1> driveTask;         // (task)
  Callback<0> finishTasks;
  Callback<1> displayResult;    // (value)
  Callback<3> formatTraceback;  // (exception, source, filename)
  Callback<0> runExitHandlers;
  Callback<0> finalizeMainModule;
  Callback<0> listLiveObjects;
  Callback<1> readFiles;  // (paths)
  Callback<0> saveStreams;
  Callback<1> resetStreams;  // (saved streams)
  Callback<0> createItemContext;
  Callback<0> copyDecimalContext;
};

extern Callbacks callbacks;

// Ends the registration. Raises if a callback that `mode` requires is missing.
void sealCallbacks(BootMode mode);

extern PyMethodDef kCallbackMethods[];

}  // namespace pyfence::runtime
