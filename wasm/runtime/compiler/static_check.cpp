#include "runtime/compiler/static_check.h"

#include <string>
#include <vector>

#include "guard/static_learning.h"
#include "runtime/compiler/syntax_errors.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"
#include "runtime/session/rules.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

// Applies to guarded_eval and to the guest's eval and exec. The page limits the sources that it sends.
constexpr std::size_t kMaxNestedSourceBytes = 1'000'000;

void learnFromSource(const Source& source, const guard::CheckInputs& inputs) {
  policy::Observations observed;
  guard::learnStaticGrants(getSession().rules->profile, source.text, source.mode, inputs, observed);
  if (getSession().ownsBuiltins) {
    checkStatus(PyDict_Merge(getSession().builtins, selectGrantedBuiltins(*getSession().rules), 0));
  }
  if (!getSession().learnsCalls) {
    std::erase_if(observed, [](const auto& observation) { return observation.key == "eval-call"; });
  }
  sessions.observations.merge(observed);
}

}  // namespace

syntax::Node& checkSource(const Source& source, syntax::Arena& arena) {
  if (source.text.size() > kMaxNestedSourceBytes && (source.isForApplication || isGuestRunning())) {
    throwRefusal("maxSourceBytes", "the text is larger than " + std::to_string(kMaxNestedSourceBytes) + " bytes");
  }
  std::vector<std::string> names;
  for (PyObject* name : Iteration(source.names)) {
    if (PyUnicode_Check(name)) names.emplace_back(getUtf8(name));
  }
  const guard::CheckInputs inputs{names, getSession().hasPriorCells || (!source.isForApplication && isGuestRunning())};
  if (getSession().isLearning) learnFromSource(source, inputs);
  const guard::CheckResult result = guard::check(source.text, getSession().getProfile(), source.mode, inputs, arena);
  if (result.status == guard::Status::SyntaxError) {
    raiseLocatedError(selectSyntaxErrorType(result.violations.front().message), result, source);
  }
  if (result.status == guard::Status::Rejected) {
    if (source.isForApplication) raiseLocatedError(getRejectionType(), result, source);
    throwRefusal(result.violations.front().rule, result.report);
  }
  if (!result.root) throwPythonError(PyExc_ValueError, "cannot check the source: the profile is unguarded");
  return *result.root;
}

}  // namespace pyfence::runtime
