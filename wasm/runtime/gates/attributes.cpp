#include "runtime/gates/attributes.h"

#include "policy/names.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/values.h"
#include "runtime/session/eval_globals.h"
#include "runtime/session/learning.h"
#include "runtime/session/session.h"
#include "runtime/session/taint.h"
#include "runtime/state/interpreter_state.h"

namespace pyfence::runtime {
namespace {

using policy::Verdict;

AccessCacheEntry& getAccessCacheEntry(const PyTypeObject* type, PyObject* name) {
  auto& cache = interpreterState.accessCache;
  return cache[((type->tp_version_tag * 31) ^ (reinterpret_cast<std::uintptr_t>(name) >> 3)) % cache.size()];
}

PyTypeObject* asType(PyObject* object) { return reinterpret_cast<PyTypeObject*>(object); }

// Returns a borrowed reference, or null.
PyObject* findClassMember(PyTypeObject* type, PyObject* name) {
  return PyDict_GetItem(stealOrThrow(PyType_GetDict(type)), name);
}

bool assignsOnSelf(PyTypeObject* type, PyObject* name) {
  static PyObject* const key = PyUnicode_InternFromString("__static_attributes__");
  PyObject* names = findClassMember(type, key);
  return names && PyTuple_CheckExact(names) && checkStatus(PySequence_Contains(names, name));
}

// Whether a base of `type`, such as GenericAlias or super, forwards attribute reads to another object.
bool forwardsReads(PyTypeObject* type) {
  for (PyObject* base : getItems(type->tp_mro)) {
    const getattrofunc read = asType(base)->tp_getattro;
    const bool isDefault = read == PyBaseObject_Type.tp_getattro || read == PyType_Type.tp_getattro;
    if (!isDefault && !isOwnClass(asType(base))) return true;
  }
  return false;
}

enum class Origin : std::uint8_t { Undefined, Own, Inherited };

// Returns the kind of class that first defines `name` in the MRO of `type`. Skips the bases up to and including
// `after`.
Origin findOrigin(PyTypeObject* type, PyObject* name, PyObject* after = nullptr) {
  for (PyObject* base : getItems(type->tp_mro)) {
    if (after) {
      if (base == after) after = nullptr;
    } else if (isOwnClass(asType(base))) {
      if (findClassMember(asType(base), name)) return Origin::Own;
    } else if (findClassMember(asType(base), name) || assignsOnSelf(asType(base), name)) {
      return Origin::Inherited;
    }
  }
  return Origin::Undefined;
}

bool isClassAttributeAccessible(PyTypeObject* type, PyObject* name) {
  const Origin inClass = findOrigin(type, name);
  if (findOrigin(Py_TYPE(type), name) != Origin::Inherited) return inClass != Origin::Inherited;
  // A metaclass's data descriptors, such as `__dict__`, take precedence over the class's own entries.
  PyObject* inMetaclass = _PyType_Lookup(Py_TYPE(type), name);
  return inClass == Origin::Own && !(inMetaclass && Py_TYPE(inMetaclass)->tp_descr_set);
}

// Allows attributes of the code's functions, where decorators store counters and caches, and of decimal's context, as
// in `getcontext().prec = 50`.
bool isAccessibleWithoutClass(PyObject* object, std::string_view name) {
  if (!getSession().getProfile().ownObjects) return false;
  if (PyFunction_Check(object)) {
    const bool isOwn = findBuiltinsSession(reinterpret_cast<PyFunctionObject*>(object)->func_builtins) == findSession();
    return isOwn && (!policy::isDunder(name) || name == "__name__" || name == "__qualname__" || name == "__doc__");
  }
  return std::string_view(Py_TYPE(object)->tp_name) == "decimal.Context" && !name.starts_with('_') &&
         PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_IMMUTABLETYPE);
}

// Applies eval-objects=own: attributes of the code's classes and their instances are accessible, except private names
// that are inherited from other classes.
bool isAccessible(PyObject* object, PyObject* name) {
  const std::string_view text = getUtf8(name);
  const bool isPrivate = text.starts_with('_') || policy::isOwnOnlyAttribute(text);
  if (Py_IS_TYPE(object, &PySuper_Type)) {
    const Ref type = getAttribute(object, "__self_class__");
    if (type == Py_None || !isOwnClass(asType(type))) return false;
    if (!isPrivate) return true;
    const Origin origin = findOrigin(asType(type), name, getAttribute(object, "__thisclass__"));
    return origin == Origin::Own || (origin == Origin::Undefined && !policy::isDunder(text));
  }
  PyTypeObject* type = Py_TYPE(object);
  if (isAccessibleWithoutClass(object, text)) return true;
  if (forwardsReads(type)) return false;
  if (PyType_Check(object)) {
    return isOwnClass(asType(object)) && (!isPrivate || isClassAttributeAccessible(asType(object), name));
  }
  if (!isOwnClass(type) || (isPrivate && findOrigin(type, name) == Origin::Inherited)) return false;
  if (PyUnstable_Type_AssignVersionTag(type)) {
    AccessCacheEntry& cached = getAccessCacheEntry(type, name);
    cached.classVersion = type->tp_version_tag;
    cached.sessionSerial = getSession().serial;
    Py_XSETREF(cached.name, Py_NewRef(name));
  }
  return true;
}

bool isDeniedByRule(Verdict verdict) { return verdict == Verdict::Denied || verdict == Verdict::Forbidden; }

}  // namespace

bool isAccessCached(PyObject* object, PyObject* name) {
  const AccessCacheEntry& cached = getAccessCacheEntry(Py_TYPE(object), name);
  return cached.name == name && cached.classVersion == Py_TYPE(object)->tp_version_tag &&
         cached.sessionSerial == getSession().serial;
}

bool isOwnClass(PyTypeObject* type) {
  static PyObject* const key = PyUnicode_InternFromString("__module__");
  return getSession().getProfile().ownObjects && PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) &&
         isOwnModuleName(findClassMember(type, key));
}

bool mayRead(PyObject* object, PyObject* name) {
  if (object && isAccessCached(object, name)) return true;
  const Verdict verdict = getSession().getProfile().checkAttribute(getUtf8(name));
  if (verdict == Verdict::Allowed || isDeniedByRule(verdict)) return verdict == Verdict::Allowed;
  // In a learning session, `import *`, dir() and vars() list every name that could be learned.
  if (getSession().isLearning && !getUtf8(name).starts_with('_') && !policy::isOwnOnlyAttribute(getUtf8(name))) {
    return true;
  }
  return object && isAccessible(object, name);
}

void checkRead(PyObject* object, PyObject* name) {
  if (object && isAccessCached(object, name)) return;
  const std::string_view text = getUtf8(name);
  const Verdict verdict = getSession().getProfile().checkAttribute(text);
  if (verdict == Verdict::Allowed) return recordAttributeUse(text);
  if (!isDeniedByRule(verdict) && object && isAccessible(object, name)) return;
  if (policy::isOwnOnlyAttribute(text) || !tryLearnGrant(guard::Cause::Attribute, verdict, text)) {
    refuseFinding(guard::Cause::Attribute, verdict, text);
  }
  recordAttributeUse(text);
}

void checkWrite(PyObject* object, PyObject* name) {
  if (isAccessCached(object, name)) return;
  const Verdict verdict = getSession().getProfile().checkAttribute(getUtf8(name));
  if (isDeniedByRule(verdict)) refuseFinding(guard::Cause::Attribute, verdict, getUtf8(name));
  if (!isAccessible(object, name)) refuseFinding(guard::Cause::Write, Verdict::Forbidden, getUtf8(name));
}

Ref copyReadableEntries(PyObject* object, PyObject* mapping) {
  Ref copy = stealOrThrow(PyDict_New());
  for (PyObject* key : Iteration(stealOrThrow(PyMapping_Keys(mapping)))) {
    if (!PyUnicode_CheckExact(key) || !mayRead(object, key)) continue;
    checkRead(object, key);
    checkStatus(PyDict_SetItem(copy, key, stealOrThrow(PyObject_GetItem(mapping, key))));
  }
  return copy;
}

Ref toExactName(PyObject* name) {
  if (!PyUnicode_Check(name)) {
    throwPythonError(PyExc_TypeError,
                     std::string("attribute name must be string, not '") + Py_TYPE(name)->tp_name + "'");
  }
  return stealOrThrow(PyUnicode_FromObject(name));
}

void clearAccessCache() {
  for (AccessCacheEntry& cached : interpreterState.accessCache) Py_CLEAR(cached.name);
}

}  // namespace pyfence::runtime
