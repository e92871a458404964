// The functions that the worker calls. js/worker/pyodide/host-imports.ts declares them.
#include <emscripten/em_macros.h>

#include <cstdlib>

#include "runtime/codec/encode.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/host_imports.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"
#include "runtime/host/channel.h"
#include "runtime/lifecycle.h"
#include "runtime/limits/budget.h"
#include "runtime/module.h"
#include "runtime/operations/dispatch.h"
#include "runtime/operations/item_state.h"
#include "runtime/operations/run.h"
#include "runtime/platform/entropy.h"
#include "runtime/platform/page_hashes.h"
#include "runtime/platform/recursion_checks.h"

namespace pyfence::runtime {
namespace {

// Returns whether `body` succeeded. A failure is an internal error: it is printed to stderr, and the worker reports a
// crash.
template <typename Body>
bool runOrReport(Body body) {
  if (translateToStatus(body) == 0) return true;
  PyErr_DisplayException(Ref::steal(PyErr_GetRaisedException()));
  return false;
}

}  // namespace

extern "C" {

EMSCRIPTEN_KEEPALIVE const void* pyfence_get_data_address() { return &budget; }

EMSCRIPTEN_KEEPALIVE int pyfence_boot() { return !runOrReport(bootWorker); }

// Boots the guard in the host application's own Pyodide (js/guard/install.ts).
EMSCRIPTEN_KEEPALIVE int pyfence_install() {
  return !runOrReport([] { boot(BootMode::Guard); });
}

EMSCRIPTEN_KEEPALIVE void pyfence_on_restore() {
  if (!runOrReport(onRestore)) std::abort();
}

EMSCRIPTEN_KEEPALIVE int pyfence_prepare_capture(int isAfterSetup) {
  bool isShareable = false;
  ignoreErrors([&] { isShareable = prepareCapture(isAfterSetup != 0); });
  return isShareable;
}

// Writes to no memory but the stack and `hashes`. The pages can start at address 0.
EMSCRIPTEN_KEEPALIVE void pyfence_hash_pages(std::uintptr_t address, std::size_t pageBytes, std::size_t pageCount,
                                             std::uint64_t* hashes) {
  for (std::uint64_t& hash : std::span(hashes, pageCount)) {
    hash = hashPage({reinterpret_cast<const std::byte*>(address), pageBytes});  // NOLINT(performance-no-int-to-ptr)
    address += pageBytes;
  }
}

EMSCRIPTEN_KEEPALIVE void pyfence_record_entropy_read() { recordEntropyRead(); }

EMSCRIPTEN_KEEPALIVE void pyfence_record_file_access() { recordFileAccess(); }

EMSCRIPTEN_KEEPALIVE void pyfence_pad_deallocators() {
  padDeallocators();
  padRecursiveSlots();
}

// A `length` of 0 resumes the run that has yielded to the host.
EMSCRIPTEN_KEEPALIVE void pyfence_request(std::size_t length) {
  (length > 0 ? beginRequest : resumeRequest)();
  runOrReport([&] {
    const Ref message = length > 0 ? takeMessage(length) : Ref();
    const Ref result = message ? dispatchRequest(getUtf8(getItems(message)[0]), getItems(message)[1]) : resumeRun();
    // A run that has yielded to the host has no reply yet.
    if (result == Py_None) return;
    const std::string reply = codec::encode(result);
    pyfence_reply(reply.data(), reply.size());
  });
}
}

}  // namespace pyfence::runtime
