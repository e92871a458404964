#include "runtime/gates/stdlib_bindings.h"

#include "runtime/cpython/errors.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/attributes.h"
#include "runtime/gates/library_writes.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

Ref queryGuestRunning(Args /*args*/) { return createBool(isGuestRunning()); }

Ref queryOwnClass(Args args) {
  expectArguments(args, 1, 1, "is_own_class");
  return createBool(findSession() && PyType_Check(args[0]) && isOwnClass(reinterpret_cast<PyTypeObject*>(args[0])));
}

Ref queryReadable(Args args) {
  expectArguments(args, 2, 2, "may_read");
  return createBool(!findSession() || mayRead(args[0], toExactName(args[1])));
}

// Returns the builtins and globals of the innermost guest frame, merged.
Ref getGuestNames(Args /*args*/) {
  Ref names = stealOrThrow(PyDict_New());
  if (!findSession()) return names;
  for (const auto [frame, code] : StackFrames()) {
    if (!isGuestFrame(frame)) continue;
    checkStatus(PyDict_Update(names, stealOrThrow(PyFrame_GetBuiltins(frame))));
    checkStatus(PyDict_Update(names, stealOrThrow(PyFrame_GetGlobals(frame))));
    break;
  }
  return names;
}

Ref raiseRefusal(Args args) {
  expectArguments(args, 2, 2, "refuse");
  throwRefusal(std::string(getUtf8(args[0])), std::string(getUtf8(args[1])));
}

}  // namespace

PyMethodDef kStdlibPatchMethods[] = {
    defineMethod<queryGuestRunning>("is_guest_running"),
    defineMethod<queryOwnClass>("is_own_class"),
    defineMethod<queryReadable>("may_read"),
    defineMethod<getGuestNames>("get_guest_names"),
    defineMethod<raiseRefusal>("refuse"),
    defineMethod<checkParameterWrites>("on_start"),
    defineMethod<checkWriteTarget>("check_write_target"),
    {},
};

}  // namespace pyfence::runtime
