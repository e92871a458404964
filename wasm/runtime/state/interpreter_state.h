// The mutable state that lives as long as the interpreter. A snapshot includes it, and onRestore (lifecycle.h) resets
// the parts that must not be restored.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "runtime/cpython/no_destructor.h"
#include "runtime/cpython/ref.h"
#include "runtime/limits/budget.h"
#include "runtime/session/rules.h"

namespace pyfence::runtime {

// Records that `name` is accessible on instances of one version of a class. Python never reuses a version tag.
struct AccessCacheEntry {
  unsigned int classVersion = 0;
  PyObject* name = nullptr;
  std::uint64_t sessionSerial = 0;
};

// The policy of guarded_eval, and of the host application's own eval, exec and compile.
struct InstalledPolicy {
  std::map<std::string, std::shared_ptr<Rules>, std::less<>> profiles;
  bool isLearning = false;
  // Calls of eval, exec and compile from files in these directories are not guarded.
  std::vector<std::string> libraryDirectories;
};

// Every input of the static check and the rewrite.
using CodeCacheKey = std::pair<std::shared_ptr<Rules>, std::string>;

// Random bytes for the secrets of placeholders.
struct EntropyPool {
  std::array<unsigned char, 256> bytes{};
  std::size_t remainingCount = 0;
};

// See platform/entropy.h.
struct EntropyReads {
  // True while random bytes are read for a use that each restore renews.
  bool isTracked = false;
  // Whether any others have been read since the last restore.
  bool hasUntracked = false;
};

struct StackLimit {
  // Null in a host application's own Pyodide.
  char* top = nullptr;
  std::size_t allowedBytes = 0;
  int compilerScopeCount = 0;
};

struct LocalTimeZone {
  std::string name = "UTC";
  // Null for UTC. Python reads the local time during its own initialization, before it can import `datetime`.
  Ref tzinfo;
};

// Lower layers have their own: `budget`, the allocator and `sessions`. The Kernel, a submission's Execution and the
// ObjectSynchronizer have types of higher layers, so each is a singleton of its own file.
struct InterpreterState {
  // By rule text.
  std::map<std::string, std::shared_ptr<Rules>, std::less<>> rulesCache;
  std::map<CodeCacheKey, Ref> codeCache;
  std::array<AccessCacheEntry, 256> accessCache;
  // Null until `install_policy` is called.
  std::unique_ptr<InstalledPolicy> installedPolicy;
  // Borrowed references to the live namespace views, by (target, owner).
  std::map<std::pair<PyObject*, PyObject*>, PyObject*> namespaceViews;
  // True while the runtime itself writes to the dict storage of a namespace view.
  bool isUpdatingViewStorage = false;
  EntropyPool entropy;
  EntropyReads entropyReads;
  StackLimit stackLimit;
  LocalTimeZone timeZone;
  // When the alarm raises TimeoutError, or kNever.
  double alarmAt = kNever;
  // Call ids are unique across runs, so that a late response matches no later call.
  long lastCallId = 0;
  // CPython's polls since the last one that read the clock.
  int skippedPollCount = 0;
};

extern NoDestructor<InterpreterState> interpreterStateStorage;
inline constexpr InterpreterState& interpreterState = interpreterStateStorage.value;

}  // namespace pyfence::runtime
