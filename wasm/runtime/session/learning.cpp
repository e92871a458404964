#include "runtime/session/learning.h"

#include "guard/describe.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/values.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {

Ref takeObservations() {
  Ref rows = stealOrThrow(PyList_New(0));
  for (const auto& [profile, key, value, atRunTime] : std::exchange(sessions.observations, {})) {
    checkStatus(PyList_Append(
        rows, createList({createString(profile), createString(key), createString(value), createBool(atRunTime)})));
  }
  return rows;
}

bool tryLearnGrant(guard::Cause cause, policy::Verdict verdict, std::string_view subject) {
  if (!getSession().isLearning || verdict != policy::Verdict::Unlisted) return false;
  const std::string key = guard::describeFinding({cause, verdict, {}, subject}, getSession().getProfile()).rule;
  return policy::learnGrant(getSession().rules->profile, key, subject, true, sessions.observations);
}

void refuseFinding(guard::Cause cause, policy::Verdict verdict, std::string_view subject) {
  const guard::Violation violation = guard::describeFinding({cause, verdict, {}, subject}, getSession().getProfile());
  throwRefusal(violation.rule, violation.message + (violation.add.empty() ? "" : "; add: " + violation.add));
}

}  // namespace pyfence::runtime
