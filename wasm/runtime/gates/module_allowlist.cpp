#include "runtime/gates/module_allowlist.h"

#include <algorithm>

#include "runtime/cpython/errors.h"
#include "runtime/cpython/values.h"
#include "runtime/session/learning.h"
#include "runtime/session/session.h"
#include "support/strings.h"

namespace pyfence::runtime {
namespace {

// Reviewed for the pinned Pyodide. e2e/reachable.spec.mjs walks every object that is reachable from these members. Each
// list is a string of space-separated names.
struct ModuleAllowlist {
  std::string_view module;
  // Removed from the default, which is the module's `__all__`, or its public names if it has none.
  std::string_view excluded;
  // Added to the default.
  std::string_view included;
  // If not empty, replaces the default.
  std::string_view exclusive;
};

constexpr ModuleAllowlist kAllowlists[] = {
    {"abc"},
    {"array"},
    {.module = "asyncio",
     .exclusive =
         "ALL_COMPLETED Barrier BoundedSemaphore BrokenBarrierError CancelledError Condition Event FIRST_COMPLETED "
         "FIRST_EXCEPTION Future InvalidStateError LifoQueue Lock PriorityQueue Queue QueueEmpty QueueFull "
         "QueueShutDown Runner Semaphore Task TaskGroup Timeout TimeoutError all_tasks as_completed create_task "
         "current_task eager_task_factory ensure_future gather get_event_loop get_running_loop iscoroutine "
         "iscoroutinefunction isfuture new_event_loop run set_event_loop shield sleep timeout timeout_at wait "
         "wait_for"},
    {"base64"},
    {"binascii"},
    {"bisect"},
    {.module = "calendar", .included = "mdays"},
    {"cmath"},
    {"collections"},
    {"collections.abc"},
    {"colorsys"},
    {"contextlib", "chdir"},
    {"copy"},
    {"csv"},
    {"dataclasses"},
    {"datetime"},
    {"decimal"},
    {"difflib"},
    // `global_enum` writes to any module's globals.
    {"enum", "global_enum pickle_by_enum_name pickle_by_global_name"},
    {"fractions"},
    {"functools"},
    {"graphlib"},
    {"hashlib"},
    {"heapq"},
    {"html"},
    // Opening a file requires eval-call=open.
    {"io", "FileIO open open_code"},
    {"itertools"},
    {"json"},
    {"keyword"},
    {.module = "logging", .included = "root"},
    {"math"},
    {"numbers"},
    {"operator"},
    {"pprint"},
    {"queue"},
    {"random"},
    {"re"},
    {"secrets"},
    {"statistics"},
    {"string"},
    {"string.templatelib"},
    {"struct"},
    {.module = "sys",
     .exclusive =
         "argv byteorder exc_info exception exit float_info get_int_max_str_digits getrecursionlimit getsizeof "
         "intern maxsize maxunicode platform set_int_max_str_digits setrecursionlimit stderr stdin stdout version "
         "version_info"},
    {"textwrap"},
    {"time", "clock_settime clock_settime_ns"},
    {"typing", "evaluate_forward_ref"},
    {"unicodedata"},
};
static_assert(std::ranges::is_sorted(kAllowlists, {}, &ModuleAllowlist::module));

bool containsName(std::string_view names, std::string_view name) {
  return !name.contains(' ') && concat({" ", names, " "}).contains(concat({" ", name, " "}));
}

std::string getModuleName(PyObject* module) {
  PyObject* name = PyModule_Check(module) ? PyDict_GetItemString(PyModule_GetDict(module), "__name__") : nullptr;
  return name && PyUnicode_Check(name) ? std::string(getUtf8(name)) : "";
}

}  // namespace

bool isMemberAllowed(PyObject* module, PyObject* name) {
  const std::string moduleName = getModuleName(module);
  const auto* allowlist = std::ranges::lower_bound(kAllowlists, moduleName, {}, &ModuleAllowlist::module);
  const std::string_view text = getUtf8(name);
  if (allowlist == std::end(kAllowlists) || allowlist->module != moduleName) return true;
  if (getSession().getProfile().attributeRules.allow.getWrittenValues().contains(text)) return true;
  if (!allowlist->exclusive.empty()) return containsName(allowlist->exclusive, text);
  if (containsName(allowlist->included, text)) return true;
  PyObject* exported = PyDict_GetItemString(PyModule_GetDict(module), "__all__");
  return !containsName(allowlist->excluded, text) &&
         (exported ? checkStatus(PySequence_Contains(exported, name)) == 1 : !text.starts_with('_'));
}

void checkMember(PyObject* module, PyObject* name) {
  if (isMemberAllowed(module, name) ||
      tryLearnGrant(guard::Cause::Attribute, policy::Verdict::Unlisted, getUtf8(name))) {
    return;
  }
  throwRefusal("eval-attribute", concat({quote(getUtf8(name)), " is not among the reviewed members of module ",
                                         quote(getModuleName(module)), "; add: eval-attribute=", getUtf8(name)}));
}

}  // namespace pyfence::runtime
