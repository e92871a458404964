// Wasm code has two stacks. CPython checks the one in linear memory, but the browser's native stack overflows much
// earlier, which is fatal. So CPython is given a limit that is small enough to be reached first.
#pragma once

#include <cstddef>

namespace pyfence::runtime {

// Sets the limit relative to the caller's frame, which must be at the base of the stack.
void protectStack();

// Raises the limit until the end of the scope. CPython's compiler uses much linear-memory stack and little native
// stack.
class CompilerStackScope {
 public:
  CompilerStackScope();
  CompilerStackScope(const CompilerStackScope&) = delete;
  CompilerStackScope& operator=(const CompilerStackScope&) = delete;
  ~CompilerStackScope();
};

// Runs the built-in compile() in a CompilerStackScope. Without one it fails on seventy `elif` branches.
void patchCompileStackLimit();

// Returns how many bytes of the linear-memory stack the caller can use before a RecursionError.
std::ptrdiff_t countRemainingStackBytes();
// False in a host application's own Pyodide.
bool isStackProtected();

}  // namespace pyfence::runtime
