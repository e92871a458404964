#include "runtime/cpython/callbacks.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"

namespace pyfence::runtime {

Callbacks callbacks;

namespace {

struct Registration {
  std::string_view name;
  PyObject** function;
  BootMode requiredBy = BootMode::Worker;
};

constexpr auto kRegistrations = std::to_array<Registration>({
    {"get_code_sites", &callbacks.getCodeSites.function, BootMode::Guard},
    {"eval", &callbacks.eval, BootMode::Guard},
    {"exec", &callbacks.exec, BootMode::Guard},
    {"compile", &callbacks.compile, BootMode::Guard},
    {"dispatch_request", &callbacks.dispatchRequest.function},
    {"load_time_zone", &callbacks.loadTimeZone.function},
    {"create_main_globals", &callbacks.createMainGlobals.function},
    {"prepare_script", &callbacks.prepareScript.function},
    {"compile_unguarded", &callbacks.compileUnguarded.function},
    {"cache_source_lines", &callbacks.cacheSourceLines.function},
    {"begin_run", &callbacks.beginRun.function},
    {"end_run", &callbacks.endRun.function},
    {"start_task", &callbacks.startTask.function},
    {"drive_task", &callbacks.driveTask.function},
    {"finish_tasks", &callbacks.finishTasks.function},
    {"display_result", &callbacks.displayResult.function},
    {"format_traceback", &callbacks.formatTraceback.function},
    {"run_exit_handlers", &callbacks.runExitHandlers.function},
    {"finalize_main_module", &callbacks.finalizeMainModule.function},
    {"list_live_objects", &callbacks.listLiveObjects.function},
    {"read_files", &callbacks.readFiles.function},
    {"save_streams", &callbacks.saveStreams.function},
    {"reset_streams", &callbacks.resetStreams.function},
    {"create_item_context", &callbacks.createItemContext.function},
    {"copy_decimal_context", &callbacks.copyDecimalContext.function},
});

bool isSealed = false;

// (name, function)
Ref registerCallback(Args args) {
  expectArguments(args, 2, 2, "register");
  if (isSealed) throwPythonError(PyExc_PermissionError, "callbacks cannot be registered after boot");
  const std::string_view name = getUtf8(args[0]);
  const auto found = std::ranges::find(kRegistrations, name, &Registration::name);
  if (found == kRegistrations.end()) throwPythonError(PyExc_ValueError, "unknown callback '" + std::string(name) + "'");
  Py_XSETREF(*found->function, Py_NewRef(args[1]));
  return getNone();
}

}  // namespace

void sealCallbacks(BootMode mode) {
  isSealed = true;
  for (const auto& [name, function, requiredBy] : kRegistrations) {
    if (*function || (mode == BootMode::Guard && requiredBy == BootMode::Worker)) continue;
    throwPythonError(PyExc_SystemError, "the callback '" + std::string(name) + "' was not registered");
  }
}

PyMethodDef kCallbackMethods[] = {defineMethod<registerCallback>("register"), {}};

}  // namespace pyfence::runtime
