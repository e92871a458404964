#include "runtime/grading/object_sync.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "runtime/codec/decode.h"
#include "runtime/codec/encode.h"
#include "runtime/codec/tags.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"
#include "runtime/limits/budget.h"

namespace pyfence::runtime {
namespace {

// The wire format has its own limit, and a message adds a few levels.
constexpr int kMaxDepth = codec::kMaxNesting - 10;

// An integer label is an index into this array.
const std::array<PyTypeObject*, 5>& getPlainTypes() {
  static const std::array kTypes = {&PyList_Type, &PyDict_Type, &PySet_Type, &PyTuple_Type, &PyFrozenSet_Type};
  return kTypes;
}
constexpr long kMutablePlainTypeCount = 3;

[[noreturn]] void throwMalformed() {
  throwPythonError(PyExc_ValueError, "the submission's worker sent a malformed value");
}

bool isAtom(PyObject* object) {
  return PyLong_CheckExact(object) || PyUnicode_CheckExact(object) || PyFloat_CheckExact(object) || object == Py_None ||
         PyBool_Check(object) || PyBytes_CheckExact(object);
}

Ref createInteger(long value) { return stealOrThrow(PyLong_FromLong(value)); }

long readIndex(PyObject* object) {
  if (!PyLong_CheckExact(object)) throwMalformed();
  const long value = PyLong_AsLong(object);
  if (value < 0) throwMalformed();
  return value;
}

Args readList(PyObject* object, std::size_t minLength = 0) {
  if (!PyList_CheckExact(object) || getItems(object).size() < minLength) throwMalformed();
  return getItems(object);
}

struct Shape {
  Ref label;
  // A list. For a mapping, keys and values alternate.
  Ref items;
  bool isMutable;
  // The peer can request more than `items` through a proxy, so only the peer may release the object.
  bool isPinned;
};

// An encoded value is an atom, [id] for an object that was sent before, or [id, label, isMutable, items...].
class ObjectSynchronizer {
 public:
  ObjectSynchronizer(bool isGrader, PyObject* hooks, PyObject* knownObjects)
      : describe_(getAttribute(hooks, "describe")),
        create_(getAttribute(hooks, "make")),
        fill_(getAttribute(hooks, "fill")),
        isGrader_(isGrader) {
    long id = 0;
    for (PyObject* object : Iteration(knownObjects)) registerObject(id++, object, {}, true);
    nextId_ = id * 2 + isGrader;
  }

  std::string pack(PyObject* value, std::size_t maxBytes) {
    const Ref changes = stealOrThrow(PyList_New(0));
    std::vector<std::pair<long, Ref>> changed;
    for (auto& [id, shared] : shared_) {
      if (!shared.syncedItems) continue;
      Ref items = getShape(shared.object).items;
      if (!std::ranges::equal(getItems(items), getItems(shared.syncedItems))) {
        changed.emplace_back(id, shared.syncedItems = items);
      }
    }
    for (const auto& [id, items] : changed) {
      checkStatus(PyList_Append(changes, packItems(createList({createInteger(id)}), items, 0)));
    }
    const Ref packed = packValue(value, 0);
    return codec::encode(createList({changes, packed, releaseUnused()}), maxBytes);
  }

  Ref unpack(std::string_view data) {
    const Ref message = codec::decode(data);
    const Args parts = readList(message, 3);
    remainingValueCount_ = data.size();
    for (PyObject* change : readList(parts[0])) {
      const Args row = readList(change, 1);
      SharedObject& shared = findShared(row[0]);
      if (!shared.syncedItems) throwMalformed();
      fillObject(shared, unpackItems(row.subspan(1), 0));
    }
    Ref value = unpackValue(parts[1], 0);
    for (PyObject* id : readList(parts[2])) {
      ids_.erase(findShared(id).object);
      shared_.erase(readIndex(id));
    }
    return value;
  }

 private:
  struct SharedObject {
    Ref object;
    // The items as last sent or received. Null for an immutable object.
    Ref syncedItems;
    bool isPinned;
  };

  SharedObject& registerObject(long id, PyObject* object, Ref syncedItems, bool isPinned) {
    const auto [position, isInserted] =
        shared_.try_emplace(id, SharedObject{borrow(object), std::move(syncedItems), isPinned});
    if (!isInserted) throwMalformed();
    ids_[object] = id;
    return position->second;
  }

  SharedObject& findShared(PyObject* id) {
    const auto found = shared_.find(readIndex(id));
    if (found == shared_.end()) throwMalformed();
    return found->second;
  }

  // Releases the objects that only this table references, so that later messages need not compare them. Returns their
  // ids.
  Ref releaseUnused() {
    Ref released = stealOrThrow(PyList_New(0));
    for (auto next = shared_.begin(); next != shared_.end();) {
      const auto current = next++;
      if (current->second.isPinned || Py_REFCNT(current->second.object.get()) > 1) continue;
      checkStatus(PyList_Append(released, createInteger(current->first)));
      ids_.erase(current->second.object);
      shared_.erase(current);
    }
    return released;
  }

  [[nodiscard]] Shape getShape(PyObject* object) const {
    const long typeIndex = std::ranges::find(getPlainTypes(), Py_TYPE(object)) - getPlainTypes().begin();
    if (typeIndex == std::ssize(getPlainTypes())) {
      const Ref described = callFunction(describe_, object);
      const Args parts = getItems(described);
      return {borrow(parts[0]), borrow(parts[1]), parts[2] == Py_True, parts[3] == Py_True && !isGrader_};
    }
    const bool isDict = PyDict_CheckExact(object);
    const Ref items = stealOrThrow(isDict ? PyList_New(0) : PySequence_List(object));
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t position = 0; isDict && PyDict_Next(object, &position, &key, &value);) {
      checkStatus(PyList_Append(items, key));
      checkStatus(PyList_Append(items, value));
    }
    return {createInteger(typeIndex), items, typeIndex < kMutablePlainTypeCount, false};
  }

  Ref packItems(Ref row, PyObject* items, int depth) {
    for (PyObject* element : getItems(items)) checkStatus(PyList_Append(row, packValue(element, depth + 1)));
    return row;
  }

  Ref packValue(PyObject* object, int depth) {
    if (isAtom(object)) return borrow(object);
    if (const auto found = ids_.find(object); found != ids_.end()) return createList({createInteger(found->second)});
    if (depth > kMaxDepth) {
      throwPythonError(PyExc_ValueError, "the value nests more than " + std::to_string(kMaxDepth) + " deep");
    }
    const Shape shape = getShape(object);
    const long id = nextId_ += 2;
    // A mutable object is registered before its items, which may refer to it.
    if (shape.isMutable) registerObject(id, object, shape.items, shape.isPinned);
    Ref row = packItems(createList({createInteger(id), shape.label, createBool(shape.isMutable)}), shape.items, depth);
    if (!shape.isMutable) registerObject(id, object, {}, shape.isPinned);
    return row;
  }

  Ref unpackItems(Args packed, int depth) {
    Ref items = stealOrThrow(PyList_New(0));
    for (PyObject* element : packed) checkStatus(PyList_Append(items, unpackValue(element, depth + 1)));
    return items;
  }

  Ref unpackValue(PyObject* packed, int depth) {
    // Without this limit, references could expand a short message without bound.
    if (depth > kMaxDepth + 1 || remainingValueCount_-- == 0) throwMalformed();
    if (isAtom(packed)) return borrow(packed);
    if (readList(packed, 1).size() == 1) return findShared(getItems(packed)[0]).object;
    const Args row = readList(packed, 3);
    const long id = readIndex(row[0]);
    if (row[2] != Py_True) {
      return registerObject(id, createObject(row[1], false, unpackItems(row.subspan(3), depth)), {}, false).object;
    }
    SharedObject& shared = registerObject(id, createObject(row[1], true, stealOrThrow(PyList_New(0))), {}, false);
    fillObject(shared, unpackItems(row.subspan(3), depth));
    return shared.object;
  }

  Ref createObject(PyObject* label, bool isMutable, PyObject* items) const {
    if (!PyLong_CheckExact(label)) return callFunction(create_, label, createBool(isMutable), items);
    const long typeIndex = readIndex(label);
    if (typeIndex >= std::ssize(getPlainTypes()) || isMutable != (typeIndex < kMutablePlainTypeCount)) throwMalformed();
    return callFunction(reinterpret_cast<PyObject*>(getPlainTypes()[typeIndex]), items);
  }

  void fillObject(SharedObject& shared, PyObject* items) const {
    PyObject* object = shared.object;
    if (PyList_CheckExact(object)) {
      checkStatus(PyList_SetSlice(object, 0, PY_SSIZE_T_MAX, items));
    } else if (PyDict_CheckExact(object)) {
      PyDict_Clear(object);
      const Args keysAndValues = getItems(items);
      for (std::size_t index = 0; index + 1 < keysAndValues.size(); index += 2) {
        checkStatus(PyDict_SetItem(object, keysAndValues[index], keysAndValues[index + 1]));
      }
    } else {
      callFunction(fill_, object, items);
    }
    shared.syncedItems = getShape(object).items;
  }

  Ref describe_;
  Ref create_;
  Ref fill_;
  bool isGrader_;
  // The grader's ids are odd and the submission's are even.
  long nextId_ = 0;
  std::size_t remainingValueCount_ = 0;
  // Ordered by id, so that a container is released before its items and one pass frees both.
  std::map<long, SharedObject> shared_;
  std::unordered_map<PyObject*, long> ids_;
};

// The synchronizer of the test in progress.
ObjectSynchronizer* synchronizer = nullptr;

ObjectSynchronizer& getSynchronizer() {
  if (!synchronizer) throwPythonError(PyExc_RuntimeError, "no isolated test is in progress");
  return *synchronizer;
}

Ref beginObjectSync(Args args) {
  expectArguments(args, 3, 3, "begin_object_sync");
  delete std::exchange(synchronizer, new ObjectSynchronizer(args[0] == Py_True, args[1], args[2]));
  return getNone();
}

Ref pack(Args args) {
  expectArguments(args, 2, 2, "pack");
  const UnlimitedAllocationScope unlimited;
  return createBytes(getSynchronizer().pack(args[0], toSize(args[1])));
}

Ref unpack(Args args) {
  expectArguments(args, 1, 1, "unpack");
  const UnlimitedAllocationScope unlimited;
  return getSynchronizer().unpack(getBytes(args[0]));
}

}  // namespace

PyMethodDef kObjectSyncMethods[] = {
    defineMethod<beginObjectSync>("begin_object_sync"), defineMethod<pack>("pack"), defineMethod<unpack>("unpack"), {}};

}  // namespace pyfence::runtime
