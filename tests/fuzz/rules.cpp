// Every profile that parses must round-trip through its rule text.
#include <cstdlib>

#include "guard/summary.h"
#include "policy/policy.h"

using namespace pyfence;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view text(data, size);
  const std::string half(text.substr(size / 2));
  const policy::Policy policy = policy::parsePolicy(text, {{{"a", half}}, {{"A", half}}});
  for (const auto& [name, profile] : policy.profiles) {
    const std::string rules = policy::toRuleText(profile);
    if (policy::toRuleText(policy::fromRuleText(rules)) != rules) std::abort();
    guard::summarize(profile);
  }
  return 0;
}
