// The grader decodes bytes from a submission's worker. Any value that decodes must encode, and decode again.
#include <cstdlib>

#include "runtime/codec/decode.h"
#include "runtime/codec/encode.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"

using namespace pyfence::runtime;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  Py_Initialize();
  const Ref value = Ref::steal(translateExceptions([&] { return codec::decode({data, size}); }));
  const Ref again = value ? Ref::steal(translateExceptions([&] { return createBytes(codec::encode(value)); })) : Ref();
  if (again && !Ref::steal(translateExceptions([&] { return codec::decode(getBytes(again)); }))) std::abort();
  PyErr_Clear();
  return 0;
}
