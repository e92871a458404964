#include "runtime/gates/library_files.h"

#include <fcntl.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "runtime/cpython/call.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/paths.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/callers.h"
#include "runtime/session/learning.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

// Returns an empty string for a path-like object, whose `__fspath__` could return another path to the open call.
std::string getPathText(PyObject* path) {
  if (PyBytes_Check(path)) return std::string(getBytes(path));
  return PyUnicode_Check(path) ? std::string(getBytes(stealOrThrow(PyUnicode_EncodeFSDefault(path)))) : "";
}

bool isInstalledFile(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  // A path that does not resolve cannot be read either, and the library expects FileNotFoundError.
  const std::string_view resolved = realpath(path.c_str(), buffer.data()) ? buffer.data() : path.c_str();
  return isInAnyDirectory(resolved, kInstallDirectories);
}

// Whether the file is opened at the request of guarded code, and not for an import, for the source lines of a
// traceback or a warning, or by the host application's own Python.
bool isOpenedForGuest(bool isReadOnly) {
  if (isImporting()) return false;
  bool isInLineCache = false;
  std::string_view runtimeFile;
  for (const auto [frame, code] : StackFrames()) {
    if (isGuestFrame(frame)) return true;
    const std::string_view file = getUtf8(code->co_filename);
    const bool isFormatter = file.ends_with("/traceback.py") || file.ends_with("/_py_warnings.py");
    if (!isLibraryOrGeneratedFile(file) || (isReadOnly && isInLineCache && isFormatter)) return false;
    isInLineCache = file.ends_with("/linecache.py");
    if (runtimeFile.empty() && isRuntimeFile(file)) runtimeFile = file;
  }
  // With no guest frame on the stack, the runtime opens files for itself, except where it runs guest callbacks.
  return runtimeFile.empty() || runsGuestCallbacks(runtimeFile);
}

// The caller can also provide `open`, in a namespace of its own or among the names.
bool isOpenProvided() {
  if (!getSession().ownsBuiltins && PyDict_GetItemString(getSession().builtins, "open")) return true;
  return getSession().isSupplied(importAttribute("_io", "open"));
}

void checkPath(PyObject* path, bool isReadOnly) {
  const policy::Verdict verdict = getSession().getProfile().checkCall("open");
  if (verdict == policy::Verdict::Allowed || (isReadOnly && isInstalledFile(getPathText(path)))) return;
  if (!isOpenedForGuest(isReadOnly) || isOpenProvided() || tryLearnGrant(guard::Cause::Call, verdict, "open")) return;
  refuseFinding(guard::Cause::Call, verdict, "open");
}

}  // namespace

void checkFileOpen(Args eventArguments) {
  // An integer is a descriptor that is already open.
  if (eventArguments.size() != 3 || PyLong_Check(eventArguments[0])) return;
  const auto flags = static_cast<int>(toDouble(eventArguments[2]));
  checkPath(eventArguments[0], (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) == 0);
}

void checkDatabaseOpen(Args eventArguments) {
  if (!eventArguments.empty() && getPathText(eventArguments[0]) != ":memory:") checkPath(eventArguments[0], false);
}

}  // namespace pyfence::runtime
