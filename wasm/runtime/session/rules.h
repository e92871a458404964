// A parsed profile, with the builtins that it grants.
#pragma once

#include "policy/profile.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

struct Rules {
  policy::Profile profile;
  // The gated form of every builtin that a profile can grant.
  Ref availableBuiltins;
  // Those that `profile` grants. Each session gets a copy.
  Ref builtins;
};

// Returns a new dict of the `availableBuiltins` that the profile grants now. Learning extends the profile.
Ref selectGrantedBuiltins(const Rules& rules);

}  // namespace pyfence::runtime
