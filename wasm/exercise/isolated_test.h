// Rewrites a safe test as a coroutine that suspends wherever it may call the submission's worker, so that the worker
// running the test can wait for a response without JSPI. It calls the helpers in remote_operations.py.
#pragma once

#include <string>
#include <string_view>

namespace pyfence::exercise {

// Returns Python source that defines `async def __sb_test__()`. `test` must be safe.
std::string rewriteAsCoroutine(std::string_view test);

}  // namespace pyfence::exercise
