#include "runtime/operations/guarded_eval.h"

#include <algorithm>
#include <memory>

#include "guard/inspect.h"
#include "guard/report.h"
#include "runtime/compiler/source.h"
#include "runtime/compiler/static_check.h"
#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/host_imports.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"
#include "runtime/execution/builtins.h"
#include "runtime/execution/execution.h"
#include "runtime/execution/rules_cache.h"
#include "runtime/limits/budget.h"
#include "runtime/session/learning.h"
#include "runtime/session/rules.h"
#include "runtime/session/session.h"
#include "runtime/state/interpreter_state.h"
#include "support/strings.h"

namespace pyfence::runtime {
namespace {

using policy::Namespace;
using policy::State;

const InstalledPolicy& getInstalledPolicy() {
  if (const auto& installed = interpreterState.installedPolicy) return *installed;
  throwPythonError(getNoRulesType(), "no policy is installed: pass this code as `setup`, or call installGuard");
}

const std::shared_ptr<Rules>& getNamedRules(std::string_view name) {
  const InstalledPolicy& installed = getInstalledPolicy();
  const auto found = installed.profiles.find(name);
  if (found == installed.profiles.end()) throwPythonError(PyExc_ValueError, "unknown profile " + quote(name));
  if (found->second->profile.state == State::Refused && !installed.isLearning) {
    const std::string report = guard::reportNoRules().report;
    setRuleError(getNoRulesType(), "python-api", report.substr(report.find(": ") + 2));
    throw PythonError{};
  }
  return found->second;
}

std::string_view getModuleName(PyObject* globals) {
  PyObject* name = PyDict_GetItemString(globals, "__name__");
  // Python interns strings of up to one character, and class ownership depends on the identity of this string.
  return name && PyUnicode_Check(name) && PyUnicode_GET_LENGTH(name) > 1 ? getUtf8(name) : "__main__";
}

// (source, filename, mode, profile, globals, locals, the caller's builtins or None, call site or None)
Ref evaluateSource(Args args) {
  expectArguments(args, 8, 8, "evaluate");
  PyObject* globals = args[4];
  if (!PyDict_Check(globals)) throwPythonError(PyExc_TypeError, "globals must be a dict");
  const std::shared_ptr<Rules>& rules = getNamedRules(getUtf8(args[3]));
  const Ref callerBuiltins = args[6] == Py_None ? Ref() : createGatedBuiltins(args[6]);
  const Ref names = collectKeys({globals, args[5], callerBuiltins.get()});
  if (getInstalledPolicy().isLearning && args[7] != Py_None) {
    sessions.observations.insert(
        {rules->profile.name, std::string(policy::kCallSiteKey), std::string(getUtf8(args[7]))});
  }
  const Execution execution(
      createSession(rules, getInstalledPolicy().isLearning, getModuleName(globals), callerBuiltins));
  getSession().learnsCalls = args[7] == Py_None;
  for (PyObject* mapping : {globals, args[5]}) {
    for (PyObject* value : Iteration(stealOrThrow(PyMapping_Values(mapping)))) getSession().addSupplied(value);
  }
  const Ref codeObjects =
      execution.compile({getUtf8(args[0]), args[1], parseMode(getUtf8(args[2])), names, false, true});
  setItem(globals, "__builtins__", getSession().builtins);
  setItem(PyDict_GetItemString(globals, "__name__") ? globals : getSession().builtins, "__name__",
          getSession().moduleName);
  const BudgetScope budgetScope(pyfence_now(), getSession().getProfile().limits.timeoutMs, findSessionLimits());
  return execution.takeResult(BudgetScope::finish(PyEval_EvalCode(getItems(codeObjects)[0], globals, args[5])));
}

// Returns the names that `text` calls and the policy does not grant. The later call of eval may supply them.
Ref collectUnknownCallees(std::string_view text, guard::Mode mode) {
  Ref names = stealOrThrow(PyList_New(0));
  syntax::Arena arena;
  const syntax::Node* root = guard::parseSource(text, mode, arena).value_or(nullptr);
  if (!root) return names;
  for (const guard::Finding& finding : guard::collectFindings(*root, text, getSession().getProfile(), {}, arena)) {
    if (finding.cause == guard::Cause::Call && !policy::isBuiltin(finding.subject)) {
      checkStatus(PyList_Append(names, createString(finding.subject)));
    }
  }
  return names;
}

// (source, filename, mode, names or None)
Ref checkSourceOnly(Args args) {
  expectArguments(args, 4, 4, "check_source");
  const SessionScope sessionScope(createSession(getNamedRules(""), getInstalledPolicy().isLearning, "__main__"));
  const guard::Mode mode = parseMode(getUtf8(args[2]));
  const Ref names = args[3] == Py_None ? collectUnknownCallees(getUtf8(args[0]), mode) : borrow(args[3]);
  syntax::Arena arena;
  checkSource({getUtf8(args[0]), args[1], mode, names, false, true}, arena);
  return getNone();
}

// Returns "unguarded" or the profile's eval-namespace. Raises if the profile refuses all code.
Ref getNamespaceMode(Args args) {
  expectArguments(args, 1, 1, "get_namespace_mode");
  const policy::Profile& profile = getNamedRules(getUtf8(args[0]))->profile;
  if (profile.state == State::Unguarded) return createString("unguarded");
  if (profile.namespaceMode == Namespace::Caller) return createString("caller");
  return createString(profile.namespaceMode == Namespace::Closed ? "closed" : "adaptive");
}

Ref isAcknowledged(Args args) {
  expectArguments(args, 1, 1, "is_acknowledged");
  return createBool(getNamedRules("")->profile.checkCall(getUtf8(args[0])) == policy::Verdict::Allowed);
}

Ref isPolicyBuiltins(Args args) {
  expectArguments(args, 1, 1, "is_policy_builtins");
  const Session* found = findBuiltinsSession(args[0]);
  return createBool(found && found->ownsBuiltins);
}

bool isCalledByApplication() {
  const PyCodeObject* code = findRunningCode();
  if (!code) return false;
  const Ref file = stealOrThrow(PyUnicode_AsEncodedString(code->co_filename, "utf-8", "replace"));
  return std::ranges::none_of(getInstalledPolicy().libraryDirectories,
                              [&](const std::string& directory) { return getBytes(file).starts_with(directory); });
}

// Patches the built-in function in place, so that a reference taken earlier cannot bypass the guard.
template <int index>
struct PatchedBuiltin {
  static inline PyCFunctionFastWithKeywords original = nullptr;
  static inline PyObject* replacement = nullptr;

  static PyObject* dispatch(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
    return translateExceptions([&] {
      const bool isGuarded =
          getInstalledPolicy().profiles.at("")->profile.state != State::Unguarded && isCalledByApplication();
      return stealOrThrow(isGuarded ? PyObject_Vectorcall(replacement, args, static_cast<std::size_t>(count), keywords)
                                    : original(self, args, count, keywords));
    });
  }

  static void patch(const char* name, PyObject* callback) {
    if (original) return;
    replacement = callback;
    original = replaceBuiltin<PyCFunctionFastWithKeywords>(name, dispatch);
  }
};

// (rule text by profile name, whether to learn, library directories)
Ref installPolicy(Args args) {
  expectArguments(args, 3, 3, "install_policy");
  auto installed = std::make_unique<InstalledPolicy>();
  for (PyObject* row : Iteration(stealOrThrow(PyMapping_Items(args[0])))) {
    installed->profiles.emplace(getUtf8(getItems(row)[0]), getCachedRules(getUtf8(getItems(row)[1])));
  }
  if (!installed->profiles.contains("")) throwPythonError(PyExc_ValueError, "the default profile is missing");
  installed->isLearning = args[1] == Py_True;
  for (PyObject* directory : Iteration(args[2])) {
    installed->libraryDirectories.emplace_back(getUtf8(directory));
  }
  interpreterState.installedPolicy = std::move(installed);
  PatchedBuiltin<0>::patch("eval", callbacks.eval);
  PatchedBuiltin<1>::patch("exec", callbacks.exec);
  PatchedBuiltin<2>::patch("compile", callbacks.compile);
  return getNone();
}

Ref takeObservationRows(Args /*args*/) { return takeObservations(); }

}  // namespace

PyMethodDef kGuardedEvalMethods[] = {
    defineMethod<installPolicy>("install_policy"),          defineMethod<evaluateSource>("evaluate"),
    defineMethod<checkSourceOnly>("check_source"),          defineMethod<getNamespaceMode>("get_namespace_mode"),
    defineMethod<isAcknowledged>("is_acknowledged"),        defineMethod<isPolicyBuiltins>("is_policy_builtins"),
    defineMethod<takeObservationRows>("take_observations"), {},
};

}  // namespace pyfence::runtime
