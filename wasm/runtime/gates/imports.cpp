#include "runtime/gates/imports.h"

#include <array>

#include "policy/names.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/sealed_type.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/attributes.h"
#include "runtime/gates/module_allowlist.h"
#include "runtime/limits/budget.h"
#include "runtime/session/learning.h"
#include "runtime/session/session.h"
#include "runtime/session/taint.h"

namespace pyfence::runtime {
namespace {

using policy::Verdict;

struct ModuleView {
  Ref module;
  std::string name;
  // The callables and floats that have already passed the checks.
  Ref cache;
};

Ref getModuleView(PyObject* module, const std::string& name);

bool isGranted(const std::string& module) { return getSession().getProfile().checkImport(module) == Verdict::Allowed; }

void requireImport(const std::string& module) {
  const Verdict verdict = getSession().getProfile().checkImport(module);
  if (verdict == Verdict::Allowed || tryLearnGrant(guard::Cause::Import, verdict, module)) return;
  refuseFinding(guard::Cause::Import, verdict, module);
}

// Whether `path` is an import name of `module`, besides `ownName`. An attribute that merely holds the module is not.
bool isImportName(PyObject* module, const std::string& ownName, const std::string& path) {
  if (PyDict_GetItemString(PyImport_GetModuleDict(), path.c_str()) != module) return false;
  PyObject* spec = PyDict_GetItemString(PyModule_GetDict(module), "__spec__");
  const Ref specName = spec ? findAttribute(spec, createString("name")) : Ref();
  if (specName && PyUnicode_Check(specName) && getUtf8(specName) == path) return true;
  // An alias in sys.modules. No pattern grants one, or `package.*` would grant every module that `package` aliases.
  const bool isNamed = path == "os.path" || getSession().getProfile().importRules.allow.hasName(path);
  const bool isParentOnly = !isGranted(path) && getSession().parentPackages.contains(path);
  return (isNamed || isParentOnly) && getSession().getProfile().checkImport(ownName) != Verdict::Denied;
}

// Returns the name that eval-import checks for `module`, which the code reached as `path`.
std::string resolveModuleName(PyObject* module, const std::string& path) {
  // sys.modules can hold any object.
  if (!PyModule_Check(module)) return path;
  const std::string ownName(getUtf8(stealOrThrow(PyModule_GetNameObject(module))));
  if (ownName == path || getSession().getProfile().checkImport(path) == Verdict::Denied) return path;
  return !isGranted(ownName) && isImportName(module, ownName, path) ? path : ownName;
}

// A parent package of a granted module is visible under its own path, and exposes only that module.
bool isVisible(const std::string& name, const std::string& path) {
  return isGranted(name) || (name == path && getSession().parentPackages.contains(path));
}

Ref createCheckedView(PyObject* module, const std::string& path) {
  const std::string name = resolveModuleName(module, path);
  if (!isVisible(name, path)) requireImport(name);
  return getModuleView(module, name);
}

std::string getMemberPath(const ModuleView& view, PyObject* name) {
  return view.name + "." + std::string(getUtf8(name));
}

// Returns the names that `from module import *` binds.
Ref collectExportedNames(const ModuleView& view) {
  const Ref declaredNames = findAttribute(view.module, createString("__all__"));
  PyObject* members = PyModule_GetDict(view.module);
  Ref names = stealOrThrow(PyList_New(0));
  for (PyObject* name : Iteration(declaredNames ? declaredNames : stealOrThrow(PyDict_Keys(members)))) {
    if (!isGranted(view.name) || (!declaredNames && getUtf8(name).starts_with('_')) || !mayRead(nullptr, name)) {
      continue;
    }
    if (!isMemberAllowed(view.module, name)) continue;
    PyObject* member = PyDict_GetItem(members, name);
    const std::string path = getMemberPath(view, name);
    if (member && PyModule_Check(member) && !isVisible(resolveModuleName(member, path), path)) continue;
    checkStatus(PyList_Append(names, name));
  }
  return names;
}

Ref readMember(const ModuleView& view, PyObject* name) {
  const std::string path = getMemberPath(view, name);
  // `import a.b as c` reads the attribute `b`, which eval-import governs instead of eval-attribute.
  if (!isGranted(path) && !getSession().parentPackages.contains(path)) {
    requireImport(view.name);
    checkRead(nullptr, name);
  }
  Ref value = stealOrThrow(PyObject_GetAttr(view.module, name));
  if (PyModule_Check(value)) return createCheckedView(value, path);
  // A pattern such as `json.*` grants submodules, and no other member of the package.
  requireImport(view.name);
  checkRead(nullptr, name);
  checkMember(view.module, name);
  if (PyCallable_Check(value) || PyFloat_CheckExact(value)) checkStatus(PyDict_SetItem(view.cache, name, value));
  return value;
}

// Python itself reads dunders of any object, so a hidden one raises AttributeError instead of a refusal.
Ref readDunder(PyObject* self, const ModuleView& view, PyObject* name) {
  const std::string_view text = getUtf8(name);
  if (text == "__all__") return collectExportedNames(view);
  if (text == "__name__") return createString(view.name);
  if (text == "__dict__") {
    Ref members = stealOrThrow(PyDict_New());
    for (PyObject* key : Iteration(collectExportedNames(view))) {
      checkStatus(PyDict_SetItem(members, key, readMember(view, key)));
    }
    return members;
  }
  PyObject* value = PyDict_GetItem(PyModule_GetDict(view.module), name);
  return value && PyUnicode_CheckExact(value) ? borrow(value) : stealOrThrow(PyObject_GenericGetAttr(self, name));
}

PyObject* readView(PyObject* self, PyObject* name) {
  const ModuleView& view = Box<ModuleView>::getValue(self);
  if (PyUnicode_CheckExact(name)) {
    if (PyObject* cached = PyDict_GetItemWithError(view.cache, name)) return Py_NewRef(cached);
  }
  return translateExceptions([&] {
    // Trusted Python may keep a view, and use it when no guarded code is running.
    if (!findSession()) return stealOrThrow(PyObject_GetAttr(view.module, name));
    const Ref exact = toExactName(name);
    return policy::isDunder(getUtf8(exact)) ? readDunder(self, view, exact) : readMember(view, exact);
  });
}

PyObject* describeView(PyObject* self) {
  return PyUnicode_FromFormat("<module '%s'>", Box<ModuleView>::getValue(self).name.c_str());
}

PyTypeObject* getViewType() {
  static std::array slots = {defineSlot(Py_tp_getattro, readView), defineSlot(Py_tp_repr, describeView),
                             defineSlot(Py_tp_dealloc, Box<ModuleView>::destroy), PyType_Slot{}};
  static PyTypeObject* const type = createSealedType("builtins.module", sizeof(Box<ModuleView>), slots.data());
  return type;
}

Ref getModuleView(PyObject* module, const std::string& name) {
  Ref& view = getSession().views[name];
  if (!view) view = Box<ModuleView>::create(getViewType(), {borrow(module), name, stealOrThrow(PyDict_New())});
  return view;
}

// Allocations during an import do not count against eval-max-alloc.
Ref loadModule(PyObject* name, PyObject* members) {
  const UnlimitedAllocationScope unlimited;
  return stealOrThrow(PyImport_ImportModuleLevelObject(name, nullptr, nullptr, members, 0));
}

Ref importModule(PyObject* nameObject) {
  const std::string name(getUtf8(nameObject));
  requireImport(name);
  markTainted();
  for (std::size_t dot = name.find('.'); dot != name.npos; dot = name.find('.', dot + 1)) {
    getSession().parentPackages.insert(name.substr(0, dot));
  }
  return createCheckedView(loadModule(nameObject, nullptr), name.substr(0, name.find('.')));
}

Ref importMembers(PyObject* nameObject, PyObject* members) {
  const std::string name(getUtf8(nameObject));
  for (PyObject* memberName : getItems(members)) {
    const std::string path = name + "." + std::string(getUtf8(memberName));
    if (!isGranted(path) || getUtf8(memberName) == "*") requireImport(name);
  }
  markTainted();
  const Ref module = loadModule(nameObject, members);
  // `name` itself may be ungranted, where each member is a granted submodule.
  const std::string moduleName = resolveModuleName(module, name);
  if (moduleName != name) requireImport(moduleName);
  for (PyObject* memberName : getItems(members)) {
    // Python would fall back to "<name>.<member>" in sys.modules, and return that module unchecked.
    if (getUtf8(memberName) != "*" && !checkStatus(PyObject_HasAttrWithError(module, memberName))) {
      throwPythonError(PyExc_ImportError,
                       "cannot import name '" + std::string(getUtf8(memberName)) + "' from '" + name + "'");
    }
  }
  return getModuleView(module, moduleName);
}

struct ImportArguments {
  PyObject* name = nullptr;
  PyObject* members = Py_None;
  int level = 0;

  ImportArguments(PyObject* args, PyObject* keywords) {
    static constexpr std::array<const char*, 6> kNames = {"name", "globals", "locals", "fromlist", "level", nullptr};
    PyObject* unused = nullptr;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "U|OOOi:__import__", kNames.data(), &name, &unused, &unused,
                                     &members, &level)) {
      throw PythonError{};
    }
  }
};

}  // namespace

bool isModuleView(PyObject* object) { return Py_IS_TYPE(object, getViewType()); }

Ref importByCall(PyObject* args, PyObject* keywords) {
  const ImportArguments arguments(args, keywords);
  if (arguments.level != 0) refuseFinding(guard::Cause::RelativeImport, Verdict::Forbidden, {});
  const Ref name = toExactName(arguments.name);
  const Ref members = stealOrThrow(PyList_New(0));
  if (arguments.members != Py_None) {
    for (PyObject* memberName : Iteration(arguments.members)) {
      checkStatus(PyList_Append(members, toExactName(memberName)));
    }
  }
  return getItems(members).empty() ? importModule(name) : importMembers(name, members);
}

Ref importByStatement(PyObject* args, PyObject* keywords) {
  const ImportArguments arguments(args, keywords);
  if (findSession()) markTainted();
  // Only PyImport_Import passes a list. It reads the module from sys.modules and ignores the return value.
  if (PyList_CheckExact(arguments.members)) {
    loadModule(arguments.name, nullptr);
    return getNone();
  }
  // The compiler has verified that such a statement names only features.
  if (getUtf8(arguments.name) == "__future__" && arguments.members != Py_None) {
    Ref features = stealOrThrow(PyModule_New("features"));
    const Ref module = loadModule(createString("__future__"), nullptr);
    for (PyObject* name : Iteration(getAttribute(module, "all_feature_names"))) {
      checkStatus(PyObject_SetAttr(features, name, stealOrThrow(PyObject_GetAttr(module, name))));
    }
    return features;
  }
  return importByCall(args, keywords);
}

}  // namespace pyfence::runtime
