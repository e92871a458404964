#include "runtime/execution/rules_cache.h"

#include <memory>

#include "policy/policy.h"
#include "runtime/execution/builtins.h"
#include "runtime/state/interpreter_state.h"

namespace pyfence::runtime {
namespace {

constexpr std::size_t kMaxCachedRulesCount = 16;

}  // namespace

std::shared_ptr<Rules> getCachedRules(std::string_view text) {
  auto& cache = interpreterState.rulesCache;
  if (const auto found = cache.find(text); found != cache.end()) return found->second;
  if (cache.size() == kMaxCachedRulesCount) cache.clear();
  auto rules = std::make_shared<Rules>(policy::fromRuleText(text));
  rules->availableBuiltins = createAvailableBuiltins();
  rules->builtins = selectGrantedBuiltins(*rules);
  return cache.emplace(text, std::move(rules)).first->second;
}

}  // namespace pyfence::runtime
