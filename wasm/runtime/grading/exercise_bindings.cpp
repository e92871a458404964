#include "runtime/grading/exercise_bindings.h"

#include <vector>

#include "exercise/documents.h"
#include "exercise/isolated_test.h"
#include "exercise/safe_test.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"

namespace pyfence::runtime {
namespace {

Ref findUnsafeReason(Args args) {
  expectArguments(args, 2, 2, "find_unsafe_reason");
  std::vector<std::string> functions;
  for (PyObject* name : Iteration(args[1])) functions.emplace_back(getUtf8(name));
  return createString(exercise::whyUnsafe(getUtf8(args[0]), functions));
}

template <auto read>
Ref readDocument(Args args) {
  expectArguments(args, 1, 1, "a document reader");
  return createString(read(getUtf8(args[0])));
}

}  // namespace

PyMethodDef kExerciseMethods[] = {
    defineMethod<findUnsafeReason>("find_unsafe_reason"),
    defineMethod<readDocument<exercise::validateExercise>>("validate_exercise"),
    defineMethod<readDocument<exercise::loadTests>>("load_tests"),
    defineMethod<readDocument<exercise::rewriteAsCoroutine>>("rewrite_isolated_test"),
    {},
};

}  // namespace pyfence::runtime
