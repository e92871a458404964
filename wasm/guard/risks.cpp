#include "guard/risks.h"

#include <algorithm>
#include <span>

#include "support/strings.h"

namespace pyfence::guard {
namespace {

struct Risk {
  std::string_view names;  // Separated by spaces.
  std::string_view effect;
};

constexpr Risk kModules[] = {
    {"os posix", "exposes the process environment"},
    {"sys", "exposes every loaded module and the running frames"},
    {"builtins", "hands out every builtin, granted or not"},
    {"ctypes _ctypes mmap", "reads and writes raw memory"},
    {"pickle _pickle marshal shelve", "runs code while it loads data"},
    {"inspect gc traceback", "reaches frames and objects that the guard hides"},
    {"importlib pkgutil runpy zipimport pydoc", "loads any module"},
    {"code codeop pdb bdb timeit doctest cProfile profile trace", "runs strings as code"},
    {"types", "builds functions and code objects"},
    {"subprocess multiprocessing threading _thread signal", "runs code outside the budgets"},
    {"socket ssl http urllib ftplib smtplib", "opens network connections where the host has them"},
    {"pathlib shutil tempfile glob", "reads and writes files"},
    {"js pyodide pyodide_js _pyodide", "reaches JavaScript where the host has it"},
};

constexpr Risk kBuiltins[] = {
    {"open", "reads and writes files"},
    {"eval exec compile", "runs strings as code"},
    {"__import__", "imports modules named at run time"},
    {"getattr hasattr vars dir", "reads attributes named at run time"},
    {"setattr delattr", "changes attributes named at run time"},
    {"globals locals", "exposes the namespace"},
    {"type __build_class__", "reaches and makes classes"},
    {"breakpoint help", "starts an interactive tool that loads any module"},
};

constexpr Risk kAttributes[] = {
    {"__class__ __base__ __bases__ __mro__ __subclasses__ __objclass__ mro", "opens the whole type hierarchy"},
    {"__globals__ __builtins__", "opens the globals and builtins of other code"},
    {"__dict__ __getattribute__ __getattr__ __getstate__ __reduce__ __reduce_ex__",
     "reads attributes past their rules"},
    {"__setattr__ __delattr__ __setstate__", "changes attributes past their rules"},
    {"__code__ __closure__ __func__ __self__ __wrapped__ __defaults__", "opens what a function holds"},
    {"__import__ __loader__ __spec__", "reaches the import system"},
    {"__traceback__", "leads towards running frames"},
    {"format format_map", "reads attributes named in a string: prefer an f-string"},
    {"public", "is also the group of every public attribute"},
};

std::string_view findEffect(std::span<const Risk> risks, std::string_view name) {
  for (const Risk& risk : risks) {
    if (std::ranges::contains(split(risk.names, ' '), name)) return risk.effect;
  }
  return {};
}

std::string formatNamedEffect(std::span<const Risk> risks, std::string_view name) {
  const std::string_view effect = findEffect(risks, name);
  return effect.empty() ? "" : concat({name, " ", effect});
}

}  // namespace

std::string getModuleRisk(std::string_view module) {
  return formatNamedEffect(kModules, module.substr(0, module.find('.')));
}
std::string getBuiltinRisk(std::string_view builtin) { return formatNamedEffect(kBuiltins, builtin); }
std::string getAttributeRisk(std::string_view attribute) { return std::string(findEffect(kAttributes, attribute)); }

}  // namespace pyfence::guard
