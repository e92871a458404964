#include "runtime/gates/namespace_views.h"

#include <array>
#include <memory>

#include "policy/names.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/scoped_value.h"
#include "runtime/cpython/sealed_type.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/attributes.h"
#include "runtime/limits/budget.h"
#include "runtime/session/session.h"
#include "runtime/state/interpreter_state.h"

namespace pyfence::runtime {
namespace {

// C code may read `storage` without calling a slot, so it holds the visible entries as of the last use of the view.
struct NamespaceView {
  PyDictObject storage;
  Namespace viewed;
};

PyTypeObject* viewType = nullptr;
int storageWatcherId = -1;

// A call such as `dict.update(view, ...)` changes only `storage`. A watcher cannot raise, so it stops the run.
int refuseDirectWrite(PyDict_WatchEvent event, PyObject* /*view*/, PyObject* /*key*/, PyObject* /*value*/) {
  if (!interpreterState.isUpdatingViewStorage && event != PyDict_EVENT_DEALLOCATED && isGuestRunning()) {
    requestStop(getRefusalType(), "eval-objects",
                "an unbound dict method cannot write to this namespace; call the method on the object");
  }
  return 0;
}

Namespace& getNamespace(PyObject* view) { return reinterpret_cast<NamespaceView*>(view)->viewed; }

bool isVisible(Namespace viewed, PyObject* name) {
  if (viewed.owner) return mayRead(viewed.owner, name);
  const std::string_view text = getUtf8(name);
  return !policy::isDunder(text) || (text != "__builtins__" && mayRead(nullptr, name));
}

void checkVariable(PyObject* name) {
  if (getUtf8(name) == "__builtins__") {
    throwRefusal("eval-magic", "'__builtins__' cannot be reached through a namespace");
  }
  if (policy::isDunder(getUtf8(name))) checkRead(nullptr, name);
}

// Returns a plain dict. Trusted Python may keep a view after the session, and then reads the entries of its last use.
Ref refreshEntries(PyObject* view) {
  if (!findSession()) {
    return stealOrThrow(
        PyObject_CallOneArg(reinterpret_cast<PyObject*>(&PyDict_Type), stealOrThrow(PyDict_Items(view))));
  }
  Ref entries = copyVisibleEntries(getNamespace(view));
  const ScopedValue updateScope(interpreterState.isUpdatingViewStorage, true);
  PyDict_Clear(view);
  checkStatus(PyDict_Update(view, entries));
  return entries;
}

// Returns null if `key` is absent. Only an exact str is looked up, because any other key could compare equal to a
// hidden name.
Ref findEntry(PyObject* view, PyObject* key) {
  checkStatus(PyObject_Hash(key) == -1 ? -1 : 0);
  if (!PyUnicode_Check(key)) return {};
  const Ref name = toExactName(key);
  if (!findSession()) return borrow(PyDict_GetItem(view, name));
  const Namespace viewed = getNamespace(view);
  PyObject* found = nullptr;
  if (!checkStatus(PyMapping_GetOptionalItem(viewed.target, name, &found))) return {};
  Ref value = Ref::steal(found);
  if (viewed.owner) {
    checkRead(viewed.owner, name);
  } else {
    checkVariable(name);
  }
  return value;
}

// A null `value` deletes.
void storeEntry(PyObject* view, PyObject* key, PyObject* value) {
  const Namespace viewed = getNamespace(view);
  const Ref name = toExactName(key);
  if (getSession().isSupplied(viewed.target)) {
    throwRefusal("names", "writing to a supplied object is not allowed; copy it first");
  }
  if (viewed.owner) {
    checkWrite(viewed.owner, name);
  } else {
    checkVariable(name);
  }
  checkStatus(value ? PyObject_SetItem(viewed.target, name, value) : PyObject_DelItem(viewed.target, name));
  const ScopedValue updateScope(interpreterState.isUpdatingViewStorage, true);
  checkStatus(value ? PyDict_SetItem(view, name, value) : PyDict_Pop(view, name, nullptr));
}

PyObject* getViewItem(PyObject* view, PyObject* key) {
  return translateExceptions([&] {
    if (Ref value = findEntry(view, key)) return value;
    PyErr_SetObject(PyExc_KeyError, stealOrThrow(PyTuple_Pack(1, key)));
    throw PythonError{};
  });
}

PyObject* getItemOrDefault(PyObject* view, PyObject* args) {
  return translateExceptions([&] {
    const Args arguments = getItems(args);
    expectArguments(arguments, 1, 2, "get");
    const Ref value = findEntry(view, arguments[0]);
    return value ? value : borrow(arguments.size() == 2 ? arguments[1] : Py_None);
  });
}

int assignItem(PyObject* view, PyObject* key, PyObject* value) {
  return translateToStatus([&] { storeEntry(view, key, value); });
}

int containsKey(PyObject* view, PyObject* key) {
  const Ref result = Ref::steal(translateExceptions([&] {
    const bool isHidden = findSession() && PyUnicode_Check(key) && !isVisible(getNamespace(view), toExactName(key));
    return createBool(!isHidden && findEntry(view, key));
  }));
  return result ? result == Py_True : -1;
}

Py_ssize_t countEntries(PyObject* view) {
  const Ref entries = Ref::steal(translateExceptions([&] { return refreshEntries(view); }));
  return entries ? PyDict_GET_SIZE(entries.get()) : -1;
}

template <unaryfunc operation>
PyObject* applyToEntries(PyObject* view) {
  return translateExceptions([&] { return stealOrThrow(operation(refreshEntries(view))); });
}

PyObject* formatEntries(PyObject* view) {
  // A variable may hold the view itself.
  if (const int status = Py_ReprEnter(view)) return status > 0 ? PyUnicode_FromString("{...}") : nullptr;
  PyObject* text = applyToEntries<PyObject_Repr>(view);
  Py_ReprLeave(view);
  return text;
}

PyObject* compareEntries(PyObject* view, PyObject* other, int operation) {
  return translateExceptions([&] {
    const Ref right = findViewedNamespace(other) ? refreshEntries(other) : borrow(other);
    return stealOrThrow(PyDict_Type.tp_richcompare(refreshEntries(view), right, operation));
  });
}

constexpr std::array kReadingMethods = {"keys", "values", "items", "copy", "__reversed__"};
constexpr std::array kWritingMethods = {"update", "setdefault", "pop", "popitem", "clear"};

template <std::size_t index>
PyObject* callReadingMethod(PyObject* view, PyObject* /*unused*/) {
  return translateExceptions([&] { return callFunction(getAttribute(refreshEntries(view), kReadingMethods[index])); });
}

// Calls dict's method `name` on a copy, and writes the differences through.
Ref modifyEntries(PyObject* view, const char* name, PyObject* args, PyObject* keywords) {
  const Ref before = refreshEntries(view);
  const Ref after = stealOrThrow(PyDict_Copy(before));
  Ref result = stealOrThrow(PyObject_Call(getAttribute(after, name), args, keywords));
  for (PyObject* key : Iteration(before)) {
    if (!checkStatus(PyDict_Contains(after, key))) storeEntry(view, key, nullptr);
  }
  for (PyObject* pair : Iteration(stealOrThrow(PyDict_Items(after)))) {
    const Args parts = getItems(pair);
    if (PyDict_GetItem(before, parts[0]) != parts[1]) storeEntry(view, parts[0], parts[1]);
  }
  return result;
}

template <std::size_t index>
PyObject* callWritingMethod(PyObject* view, PyObject* args, PyObject* keywords) {
  return translateExceptions([&] { return modifyEntries(view, kWritingMethods[index], args, keywords); });
}

PyObject* mergeInPlace(PyObject* view, PyObject* other) {
  return translateExceptions(
      [&] { return modifyEntries(view, "update", stealOrThrow(PyTuple_Pack(1, other)), nullptr), borrow(view); });
}

// copy and pickle make a plain dict. The items come last, so that they may contain the view.
PyObject* reduceToDict(PyObject* view, PyObject* /*unused*/) {
  return translateExceptions([&] {
    const Ref items = stealOrThrow(PyObject_GetIter(stealOrThrow(PyDict_Items(refreshEntries(view)))));
    return stealOrThrow(Py_BuildValue("O()OOO", &PyDict_Type, Py_None, Py_None, items.get()));
  });
}

int traverseView(PyObject* view, visitproc visit, void* arg) {
  Py_VISIT(getNamespace(view).target);
  Py_VISIT(getNamespace(view).owner);
  return PyDict_Type.tp_traverse(view, visit, arg);
}

int clearView(PyObject* view) {
  const ScopedValue updateScope(interpreterState.isUpdatingViewStorage, true);
  return PyDict_Type.tp_clear(view);
}

void destroyView(PyObject* view) {
  PyObject_GC_UnTrack(view);
  const Namespace viewed = getNamespace(view);
  interpreterState.namespaceViews.erase({viewed.target, viewed.owner});
  PyDict_Type.tp_dealloc(view);
  Py_DECREF(viewed.target);
  Py_XDECREF(viewed.owner);
  Py_DECREF(viewType);
}

PyTypeObject* createViewType() {
  static auto methods = []<std::size_t... index>(std::index_sequence<index...>) {
    return std::to_array<PyMethodDef>({
        {kReadingMethods[index], callReadingMethod<index>, METH_NOARGS, nullptr}...,
        {kWritingMethods[index], _PyCFunction_CAST(callWritingMethod<index>), METH_VARARGS | METH_KEYWORDS, nullptr}...,
        {"get", getItemOrDefault, METH_VARARGS, nullptr},
        {"__reduce__", reduceToDict, METH_NOARGS, nullptr},
        {},
    });
  }(std::make_index_sequence<kReadingMethods.size()>());
  static_assert(kReadingMethods.size() == kWritingMethods.size());
  std::array slots = {
      defineSlot(Py_tp_base, &PyDict_Type),
      defineSlot(Py_tp_methods, methods.data()),
      defineSlot(Py_mp_subscript, getViewItem),
      defineSlot(Py_mp_ass_subscript, assignItem),
      defineSlot(Py_mp_length, countEntries),
      defineSlot(Py_sq_contains, containsKey),
      defineSlot(Py_tp_iter, applyToEntries<PyObject_GetIter>),
      defineSlot(Py_tp_richcompare, compareEntries),
      defineSlot(Py_nb_inplace_or, mergeInPlace),
      defineSlot(Py_tp_traverse, traverseView),
      defineSlot(Py_tp_clear, clearView),
      defineSlot(Py_tp_dealloc, destroyView),
      PyType_Slot{},
  };
  constexpr unsigned int kFlags = Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_GC;
  PyType_Spec spec{"builtins.dict", sizeof(NamespaceView), 0, kFlags, slots.data()};
  auto* type = reinterpret_cast<PyTypeObject*>(stealOrThrow(PyType_FromSpec(&spec)).release());
  // Set afterwards, so that the attribute `__repr__` stays dict's, by which pprint recognizes a dict.
  type->tp_repr = formatEntries;
  type->tp_name = "dict";
  return type;
}

}  // namespace

Ref copyVisibleEntries(Namespace viewed) {
  if (viewed.owner) return copyReadableEntries(viewed.owner, viewed.target);
  Ref copy = stealOrThrow(PyDict_New());
  for (PyObject* key : Iteration(stealOrThrow(PyMapping_Keys(viewed.target)))) {
    if (!PyUnicode_CheckExact(key) || !isVisible(viewed, key)) continue;
    checkStatus(PyDict_SetItem(copy, key, stealOrThrow(PyObject_GetItem(viewed.target, key))));
  }
  return copy;
}

Ref getNamespaceView(Namespace viewed) {
  if (!viewType) {
    storageWatcherId = checkStatus(PyDict_AddWatcher(refuseDirectWrite));
    viewType = createViewType();
  }
  const auto found = interpreterState.namespaceViews.find({viewed.target, viewed.owner});
  Ref view = found == interpreterState.namespaceViews.end() ? Ref() : borrow(found->second);
  if (!view) {
    view = stealOrThrow(PyDict_Type.tp_new(viewType, stealOrThrow(PyTuple_New(0)), nullptr));
    getNamespace(view) = {Py_NewRef(viewed.target), Py_XNewRef(viewed.owner)};
    interpreterState.namespaceViews.emplace(std::pair(viewed.target, viewed.owner), view.get());
    checkStatus(PyDict_Watch(storageWatcherId, view));
  }
  refreshEntries(view);
  return view;
}

const Namespace* findViewedNamespace(PyObject* object) {
  return Py_IS_TYPE(object, viewType) ? &getNamespace(object) : nullptr;
}

}  // namespace pyfence::runtime
