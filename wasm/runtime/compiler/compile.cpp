#include "runtime/compiler/compile.h"

#include <unistd.h>

#include <vector>

#include "guard/rewrite.h"
#include "runtime/bytecode/source_map.h"
#include "runtime/compiler/linker.h"
#include "runtime/compiler/static_check.h"
#include "runtime/compiler/syntax_errors.h"
#include "runtime/cpython/scoped_value.h"
#include "runtime/cpython/values.h"
#include "runtime/limits/budget.h"
#include "runtime/platform/stack_limit.h"
#include "runtime/session/session.h"
#include "runtime/state/interpreter_state.h"
#include "syntax/print.h"

namespace pyfence::runtime {
namespace {

std::string createSecret() {
  // One getentropy call takes as long as compiling a short source, so it fills a pool for many secrets.
  auto& [bytes, remainingCount] = interpreterState.entropy;
  const ScopedValue isTracked(interpreterState.entropyReads.isTracked, true);
  if (remainingCount == 0) getentropy(bytes.data(), remainingCount = bytes.size());
  std::string secret;
  while (secret.size() < 16) secret += static_cast<char>('a' + (bytes[--remainingCount] & 15));
  return secret;
}

}  // namespace

Ref compileGuarded(const Source& source) {
  const UnlimitedAllocationScope unlimited;
  syntax::Arena arena;
  syntax::Node& root = checkSource(source, arena);
  const std::string secret = createSecret();
  const guard::RewriteOptions options{secret, !getSession().supplied.empty() || getSession().isPersistent,
                                      source.mode == guard::Mode::Auto};
  const auto gatedNames = guard::rewrite(root, getSession().getProfile(), options, arena);

  std::vector<syntax::PrintedRange> printedRanges;
  const std::string printed = syntax::print(root, &printedRanges);
  const SourceMap sourceMap(source.text, printed, std::move(printedRanges));

  // The text is UTF-8, regardless of any encoding declaration in it.
  PyCompilerFlags flags{PyCF_SOURCE_IS_UTF8 | PyCF_IGNORE_COOKIE, PY_MINOR_VERSION};
  if (source.allowsTopLevelAwait) flags.cf_flags |= PyCF_ALLOW_TOP_LEVEL_AWAIT;
  const int start = root.kind == syntax::Kind::Expression ? Py_eval_input : Py_file_input;
  const CompilerStackScope stack;
  const ScopedValue compileScope(getSession().isCompiling, true);
  const ScopedValue ignoreAuditEvents(sessions.ignoresAuditEvents, true);
  const Ref code = Ref::steal(Py_CompileStringExFlags(printed.c_str(), "<rewritten>", start, &flags, 0));
  if (!code) relocateCompileError(sourceMap, source);
  return Linker{createString(secret), gatedNames, sourceMap, source.filename}.link(code, source.localsAreGlobals);
}

}  // namespace pyfence::runtime
