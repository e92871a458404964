#include "runtime/platform/stack_limit.h"

#include <cstdlib>

#include "runtime/cpython/method.h"
#include "runtime/state/interpreter_state.h"

namespace pyfence::runtime {
namespace {

// With this limit, unbounded recursion through C raises RecursionError in Chromium and Firefox. 100 KB is too small to
// import sympy, and 200 KB overflows the native stack.
constexpr std::size_t kDefaultStackBytes = 160'000;
constexpr std::size_t kCompilerStackBytes = 4'000'000;
// CPython raises RecursionError at this distance from the stack limit.
constexpr std::size_t kStackMarginBytes = 16'384;

constexpr StackLimit& stackLimit = interpreterState.stackLimit;

void setStackLimit(std::size_t size) {
  stackLimit.allowedBytes = size;
  if (PyUnstable_ThreadState_SetStackProtection(PyThreadState_Get(), stackLimit.top - size, size) < 0) std::abort();
}

}  // namespace

void protectStack() {
  stackLimit.top = static_cast<char*>(__builtin_frame_address(0));
  setStackLimit(kDefaultStackBytes);
}

CompilerStackScope::CompilerStackScope() {
  if (stackLimit.compilerScopeCount++ == 0 && stackLimit.top) setStackLimit(kCompilerStackBytes);
}

CompilerStackScope::~CompilerStackScope() {
  if (--stackLimit.compilerScopeCount == 0 && stackLimit.top) setStackLimit(kDefaultStackBytes);
}

void patchCompileStackLimit() {
  static PyCFunctionFastWithKeywords original = nullptr;
  const auto compileWithLargeStack = [](PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
    const CompilerStackScope stack;
    return original(self, args, count, keywords);
  };
  original = replaceBuiltin("compile", +compileWithLargeStack);
}

std::ptrdiff_t countRemainingStackBytes() {
  return static_cast<char*>(__builtin_frame_address(0)) -
         (stackLimit.top - stackLimit.allowedBytes + kStackMarginBytes);
}

bool isStackProtected() { return stackLimit.top != nullptr; }

}  // namespace pyfence::runtime
