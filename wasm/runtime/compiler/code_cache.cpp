#include "runtime/compiler/code_cache.h"

#include "runtime/compiler/compile.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/values.h"
#include "runtime/session/session.h"
#include "runtime/state/interpreter_state.h"

namespace pyfence::runtime {
namespace {

constexpr std::size_t kMaxCachedSourceCount = 32;
constexpr std::size_t kMaxCachedSourceBytes = 100'000;

CodeCacheKey createKey(const Source& source) {
  std::string key{static_cast<char>(source.mode), static_cast<char>(source.allowsTopLevelAwait),
                  static_cast<char>(source.localsAreGlobals), static_cast<char>(getSession().supplied.empty())};
  const auto appendPart = [&](std::string_view part) {
    key.append(std::to_string(part.size())).append(":").append(part);
  };
  appendPart(source.text);
  appendPart(getBytes(stealOrThrow(PyUnicode_AsEncodedString(source.filename, "utf-8", "surrogatepass"))));
  for (PyObject* name : Iteration(source.names)) {
    if (PyUnicode_Check(name)) appendPart(getUtf8(name));
  }
  return {getSession().rules, std::move(key)};
}

}  // namespace

Ref compileCached(const Source& source) {
  auto& cache = interpreterState.codeCache;
  if (getSession().isPersistent || getSession().isLearning || source.text.size() > kMaxCachedSourceBytes) {
    return compileGuarded(source);
  }
  CodeCacheKey key = createKey(source);
  if (const auto found = cache.find(key); found != cache.end()) return found->second;
  Ref code = compileGuarded(source);
  if (cache.size() == kMaxCachedSourceCount) cache.clear();
  // A cache hit would skip the linker, which records the taint.
  if (!getSession().isTainted) cache.emplace(std::move(key), code);
  return code;
}

}  // namespace pyfence::runtime
