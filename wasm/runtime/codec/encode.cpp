#include "runtime/codec/encode.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <unordered_map>
#include <vector>

#include "runtime/codec/bounded_repr.h"
#include "runtime/codec/convert.h"
#include "runtime/codec/keys.h"
#include "runtime/codec/tags.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/values.h"
#include "runtime/platform/time_zone.h"

namespace pyfence::runtime::codec {
namespace {

constexpr long long kMaxSafeInteger = (1LL << 53) - 1;

bool isHeapType(PyObject* object) { return PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE) != 0; }

bool hasBuiltinBase(PyObject* object) {
  return PyUnicode_Check(object) || PyLong_Check(object) || object == Py_None || PyFloat_Check(object) ||
         PyList_Check(object) || PyTuple_Check(object) || PyDict_Check(object) || PyAnySet_Check(object) ||
         PyBytes_Check(object) || PyByteArray_Check(object) || PyRange_Check(object);
}

// Whether it is written without conversion.
bool hasTag(PyObject* object) {
  return (hasBuiltinBase(object) || isDateTime(object)) && !(isHeapType(object) && isEnumMember(object));
}

void checkDepth(int depth) {
  if (depth > kMaxNesting) throw LimitError("it nests more than " + std::to_string(kMaxNesting) + " deep");
}

// A `__repr__` can modify any container while it is being encoded, so each item is referenced and counts are written
// last.
class Encoder {
 public:
  Encoder(std::size_t maxBytes, OpaquePolicy opaquePolicy) : maxBytes_(maxBytes), opaquePolicy_(opaquePolicy) {}

  std::string takeBytes() {
    buffer_.resize(length_);
    return std::move(buffer_);
  }

  void writeValue(PyObject* object, int depth) {
    if (isHeapType(object) && isEnumMember(object)) {
      writeEnumMember(object, depth + 1);
    } else if (!writeScalar(object) && !writeReference(object)) {
      const Ref reference = borrow(object);
      writeCompound(object, depth + 1);
    }
  }

 private:
  // Returns false, having written nothing, for any other object.
  bool writeScalar(PyObject* object) {
    if (PyUnicode_Check(object)) {
      writeString(object);
    } else if (object == Py_None) {
      appendTag(Tag::None, 0);
    } else if (PyBool_Check(object)) {
      appendTag(object == Py_True ? Tag::True : Tag::False, 0);
    } else if (PyLong_Check(object)) {
      writeInteger(object);
    } else if (PyFloat_Check(object)) {
      writeNumber(Tag::Float64, PyFloat_AS_DOUBLE(object));
    } else {
      return false;
    }
    return true;
  }

  void writeEnumMember(PyObject* member, int depth) {
    checkDepth(depth);
    const Ref reference = borrow(member);
    if (const Ref plain = convertToPlain(member, maxBytes_)) return writeValue(plain, depth);
    // Code that may not read `value` can still use an IntEnum as an int.
    if (!writeScalar(member)) writeOpaque(member);
  }

  void writeCompound(PyObject* object, int depth) {
    checkDepth(depth);
    if (PyList_Check(object) || PyTuple_Check(object)) {
      const std::size_t headerOffset = writeNumber(Tag::List, std::uint32_t{0});
      Py_ssize_t count = 0;
      for (; count < PySequence_Fast_GET_SIZE(object); ++count) {
        writeValue(PySequence_Fast_GET_ITEM(object, count), depth);
      }
      patchHeader(headerOffset, Tag::List, count);
    } else if (PyDict_Check(object)) {
      writeDict(object, depth);
    } else if (PyAnySet_Check(object)) {
      const Ref members = stealOrThrow(PySequence_List(stealOrThrow(PySet_Type.tp_iter(object))));
      writeNumber(Tag::Set, static_cast<std::uint32_t>(getItems(members).size()));
      std::optional<KeyIdentities> identities;
      for (PyObject* member : getItems(members)) {
        if (isCollisionFree(member)) {
          writeValue(member, depth);
        } else {
          writeUniqueKey(member, identities ? *identities : identities.emplace(members), depth);
        }
      }
    } else if (PyBytes_Check(object)) {
      writeSizedBytes(Tag::Bytes, getBytes(object));
    } else if (PyByteArray_Check(object)) {
      writeSizedBytes(Tag::Bytes,
                      {PyByteArray_AS_STRING(object), static_cast<std::size_t>(PyByteArray_GET_SIZE(object))});
    } else if (PyRange_Check(object)) {
      writeRange(object);
    } else if (isDateTime(object)) {
      writeNumber(Tag::Date, static_cast<double>(getEpochMilliseconds(object)));
    } else if (const Ref plain = convertFully(object)) {
      // Not writeValue: `object` may already have a Shared tag, and a value can have only one.
      if (!writeScalar(plain)) writeCompound(plain, depth);
    } else {
      writeOpaque(object);
    }
  }

  // Returns an object that has a tag, or null.
  [[nodiscard]] Ref convertFully(PyObject* object) const {
    Ref plain = borrow(object);
    for (int stepCount = 0; plain && !hasTag(plain); ++stepCount) {
      checkDepth(stepCount);
      plain = convertToPlain(plain, maxBytes_);
    }
    return plain;
  }

  void writeRange(PyObject* range) {
    const Py_ssize_t count = PyObject_Length(range);
    // The OverflowError of a length beyond sys.maxsize.
    if (count < 0) PyErr_Clear();
    if (count < 0 || static_cast<std::size_t>(count) > maxBytes_ / kMinNumberBytes) throwSizeError(maxBytes_);
    writeNumber(Tag::List, static_cast<std::uint32_t>(count));
    for (PyObject* element : Iteration(range)) writeInteger(element);
  }

  void writeOpaque(PyObject* object, const char* reason = "it has no JavaScript counterpart") {
    const Ref typeName = stealOrThrow(PyType_GetName(Py_TYPE(object)));
    if (opaquePolicy_ == OpaquePolicy::RaiseTypeError) {
      PyErr_Format(PyExc_TypeError, "an object of type '%U' cannot be passed to a tool: %s", typeName.get(), reason);
      throw PythonError{};
    }
    appendTag(Tag::Opaque, 0);
    writeString(typeName);
    writeString(createBoundedRepr(object, maxBytes_));
  }

  // Writes a key that is not collision-free, and returns whether it was written as a string.
  bool writeUniqueKey(PyObject* key, KeyIdentities& identities, int depth) {
    const Ref reference = borrow(key);
    Ref plain = convertFully(key);
    if (!plain && hasBuiltinBase(key)) plain = reference;
    if (!plain) {
      if (!writeReference(key)) writeOpaque(key);
      return false;
    }
    if (!identities.reserve(plain)) {
      writeOpaque(key, "as a key it would equal another key in JavaScript");
      return false;
    }
    if (!writeScalar(plain)) writeValue(plain, depth);
    return PyUnicode_Check(plain.get());
  }

  void writeDict(PyObject* object, int depth) {
    // An OrderedDict stores its order separately from the underlying dict.
    const Ref dict =
        PyODict_Check(object) ? callFunction(reinterpret_cast<PyObject*>(&PyDict_Type), object) : borrow(object);
    const std::size_t headerOffset = writeNumber(Tag::Object, std::uint32_t{0});
    Tag tag = Tag::Object;
    Py_ssize_t count = 0;
    std::optional<KeyIdentities> identities;
    PyObject* key = nullptr;
    PyObject* entryValue = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &entryValue); ++count) {
      const Ref reference = borrow(entryValue);
      const bool isText = PyUnicode_Check(key);
      if (!isText) tag = Tag::Map;
      if (!isCollisionFree(key)) {
        if (!identities) identities.emplace(stealOrThrow(PyDict_Keys(dict)));
        if (!writeUniqueKey(key, *identities, depth)) tag = Tag::Map;
      } else if (!isText || !writeReference(key)) {
        writeValue(key, depth);
      }
      writeValue(reference, depth);
    }
    patchHeader(headerOffset, tag, count);
  }

  // Writes a Reference and returns true if `object` was written before. Otherwise writes a Shared tag if it can occur
  // again.
  bool writeReference(PyObject* object) {
    if (Py_REFCNT(object) == 1) return false;
    const auto [found, isInserted] = sharedIndices_.try_emplace(object, static_cast<std::uint32_t>(shared_.size()));
    if (isInserted) {
      shared_.push_back(borrow(object));
      appendTag(Tag::Shared, 0);
    } else {
      writeNumber(Tag::Reference, found->second);
    }
    return !isInserted;
  }

  void writeInteger(PyObject* object) {
    int overflow = 0;
    const long long narrowValue = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow || narrowValue > kMaxSafeInteger || narrowValue < -kMaxSafeInteger) {
      std::string hex(getUtf8(stealOrThrow(PyNumber_ToBase(object, 16))));
      hex.erase(hex.find("0x"), 2);
      writeSizedBytes(Tag::HexInt, hex);
    } else if (narrowValue == static_cast<std::int32_t>(narrowValue)) {
      writeNumber(Tag::Int32, static_cast<std::int32_t>(narrowValue));
    } else {
      writeNumber(Tag::WholeFloat64, static_cast<double>(narrowValue));
    }
  }

  void writeString(PyObject* object) {
    if (PyUnicode_KIND(object) == PyUnicode_1BYTE_KIND) {
      const auto length = static_cast<std::size_t>(PyUnicode_GET_LENGTH(object));
      writeSizedBytes(Tag::Latin1, {static_cast<const char*>(PyUnicode_DATA(object)), length});
    } else if (const Ref units = Ref::steal(PyUnicode_AsEncodedString(object, "utf-16-le", nullptr))) {
      writeSizedBytes(Tag::Utf16, getBytes(units), 2);
    } else {
      PyErr_Clear();
      writeSizedBytes(Tag::Utf32,
                      getBytes(stealOrThrow(PyUnicode_AsEncodedString(object, "utf-32-le", "surrogatepass"))), 4);
    }
  }

  void writeSizedBytes(Tag tag, std::string_view data, std::size_t unitBytes = 1) {
    const auto count = static_cast<std::uint32_t>(data.size() / unitBytes);
    char* payload = appendTag(tag, sizeof count + data.size());
    std::memcpy(payload, &count, sizeof count);
    data.copy(payload + sizeof count, data.size());
  }

  // Returns the offset of the tag.
  template <typename Number>
  std::size_t writeNumber(Tag tag, Number payload) {
    const std::size_t offset = length_;
    std::memcpy(appendTag(tag, sizeof payload), &payload, sizeof payload);
    return offset;
  }

  void patchHeader(std::size_t headerOffset, Tag tag, Py_ssize_t count) {
    const auto narrowCount = static_cast<std::uint32_t>(count);
    buffer_[headerOffset] = static_cast<char>(tag);
    std::memcpy(&buffer_[headerOffset + 1], &narrowCount, sizeof narrowCount);
  }

  // Writes `tag`, and returns the address of its payload.
  char* appendTag(Tag tag, std::size_t payloadBytes) {
    const std::size_t offset = length_;
    length_ += 1 + payloadBytes;
    if (length_ > maxBytes_) throwSizeError(maxBytes_);
    if (length_ > buffer_.size()) buffer_.resize(std::max(length_ + 256, buffer_.size() + buffer_.size() / 2));
    buffer_[offset] = static_cast<char>(tag);
    return buffer_.data() + offset + 1;
  }

  std::size_t maxBytes_;
  OpaquePolicy opaquePolicy_;
  std::string buffer_;
  std::size_t length_ = 0;
  std::unordered_map<PyObject*, std::uint32_t> sharedIndices_;
  std::vector<Ref> shared_;
};

}  // namespace

std::string encode(PyObject* value, std::size_t maxBytes, OpaquePolicy opaquePolicy) {
  Encoder encoder(maxBytes, opaquePolicy);
  encoder.writeValue(value, 0);
  return encoder.takeBytes();
}

}  // namespace pyfence::runtime::codec
