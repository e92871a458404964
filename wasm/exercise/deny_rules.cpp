#include "exercise/deny_rules.h"

#include "policy/reader.h"
#include "support/strings.h"

namespace pyfence::exercise {

bool hasOnlyDenyRules(std::string_view ruleText) {
  const policy::Environment environment;
  policy::Diagnostics diagnostics;
  bool hasOtherRule = false;
  policy::Reader(environment, diagnostics).read(ruleText, [&](const policy::Rule& rule) {
    if (!trim(rule.value).starts_with("DENY:")) hasOtherRule = true;
  });
  return !hasOtherRule && diagnostics.errors.empty();
}

}  // namespace pyfence::exercise
