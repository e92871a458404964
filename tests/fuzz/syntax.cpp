// Every source that parses must round-trip through the printer, and must not crash the check or the rewrite.
#include <cstdlib>

#include "guard/check.h"
#include "guard/rewrite.h"
#include "guard/static_learning.h"
#include "policy/policy.h"
#include "syntax/print.h"

using namespace pyfence;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view source(data, size);
  syntax::Arena arena;
  if (const syntax::Node* root = syntax::parse(source, syntax::Mode::Exec, arena).value_or(nullptr)) {
    const std::string printed = syntax::print(*root);
    const syntax::ParseResult reparsed = syntax::parse(printed, syntax::Mode::Exec, arena);
    if (reparsed ? syntax::print(**reparsed) != printed : !reparsed.error().isTooDeep) {
      std::abort();
    }
  }
  static const policy::Profile kInitialProfile = policy::parsePolicy("eval-max-depth=1000").getProfile("");
  policy::Profile profile = kInitialProfile;
  policy::Observations observed;
  guard::learnStaticGrants(profile, source, guard::Mode::Auto, {}, observed);
  const guard::CheckResult result = guard::check(source, profile, guard::Mode::Auto, {}, arena);
  if (result.root) guard::rewriteForDisplay(*result.root, profile, arena);
  return 0;
}
