// The requests that C++ serves, parsed once. js/protocol/operations.ts documents each field.
#pragma once

#include <cstdint>

#include "runtime/compiler/source.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

struct SourceRequest {
  explicit SourceRequest(PyObject* fields);

  // Creates a session under `rules`, and returns the builtins that own it. Returns null for unguarded code.
  [[nodiscard]] Ref createRequestSession() const;
  // `names` are those that the code may call.
  [[nodiscard]] Source getSource(PyObject* names, bool allowsTopLevelAwait) const;

  Ref source;
  Ref filename;
  // None for unguarded code.
  Ref rules;
  Ref outputNames;
  guard::Mode mode;
  double timeoutMs;
  std::size_t maxValueBytes;
  std::size_t maxReprLength;
  bool isLearning;
  bool returnsValue;
  bool isStoppable;
};

enum class RunScope : std::uint8_t { Isolated, Shared, Kernel, Submission };

struct RunRequest : SourceRequest {
  explicit RunRequest(PyObject* fields);

  [[nodiscard]] bool isPersistent() const { return scope == RunScope::Shared || scope == RunScope::Kernel; }

  RunScope scope;
  Ref encodedNames;
  Ref objectNames;
  Ref tools;
  Ref input;
  Ref outputFiles;
  double maxCalls;
  bool displaysResult;
};

struct MapRequest : SourceRequest {
  explicit MapRequest(PyObject* fields);

  Ref names;
  Ref encodedItems;
  std::size_t startIndex;
  double flushIntervalMs;
  double remainingMs;
  std::size_t remainingOutputBytes;
};

}  // namespace pyfence::runtime
