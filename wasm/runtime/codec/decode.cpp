#include "runtime/codec/decode.h"

#include <cstring>
#include <functional>
#include <vector>

#include "runtime/codec/tags.h"
#include "runtime/cpython/values.h"
#include "runtime/platform/time_zone.h"

namespace pyfence::runtime::codec {
namespace {

[[noreturn]] void throwMalformed() { throwPythonError(PyExc_ValueError, "malformed value"); }

Ref internInPlace(Ref text) {
  PyObject* object = text.release();
  PyUnicode_InternInPlace(&object);
  return Ref::steal(object);
}

class Decoder {
 public:
  explicit Decoder(std::string_view data) : remaining_(data), remainingKeyItemCount_(data.size()) {}

  [[nodiscard]] bool isAtEnd() const { return remaining_.empty(); }

  Ref readValue(int depth) {
    if (depth > kMaxNesting + 1) throwMalformed();
    auto tag = read<Tag>();
    const bool isShared = tag == Tag::Shared;
    if (isShared) tag = read<Tag>();
    Ref object = createValue(tag);
    // Shared strings are keys. Interning lets lookups compare them by address.
    if (isShared && PyUnicode_CheckExact(object.get())) object = internInPlace(std::move(object));
    if (isShared) shared_.push_back(object);
    if (tag >= Tag::List && tag <= Tag::Map) readItems(object, tag, depth + 1);
    return object;
  }

  void readEach(const std::function<bool(PyObject*)>& visit) {
    if (read<Tag>() != Tag::List) throwMalformed();
    for (auto count = read<std::uint32_t>(); count > 0; --count) {
      const std::size_t firstSharedIndex = shared_.size();
      const Ref next = readValue(1);
      for (Ref& sharedObject : std::span(shared_).subspan(firstSharedIndex)) {
        if (!PyUnicode_CheckExact(sharedObject.get())) sharedObject = getNone();
      }
      if (!visit(restoreError() ? nullptr : next.get())) return;
    }
  }

  // Sets the deferred exception, if there is one, and returns whether there was.
  bool restoreError() {
    if (!deferredError_) return false;
    PyErr_SetRaisedException(deferredError_.release());
    return true;
  }

 private:
  // For well-formed data that Python rejects. Decoding continues, so that `remaining_` and `shared_` stay valid for the
  // next item. `build` must not read from `remaining_`.
  template <typename Build>
  void deferErrors(Build build) {
    if (deferredError_) return;
    try {
      build();
    } catch (const PythonError&) {
      deferredError_ = Ref::steal(PyErr_GetRaisedException());
    }
  }

  // Returns a container empty, for readItems to fill.
  Ref createValue(Tag tag) {
    switch (tag) {
      case Tag::None: return getNone();
      case Tag::False: return createBool(false);
      case Tag::True: return createBool(true);
      case Tag::Int32: return stealOrThrow(PyLong_FromLong(read<std::int32_t>()));
      case Tag::WholeFloat64: return stealOrThrow(PyLong_FromDouble(read<double>()));
      case Tag::HexInt: return stealOrThrow(PyLong_FromString(std::string(readSizedBytes(1)).c_str(), nullptr, 16));
      case Tag::Float64: return stealOrThrow(PyFloat_FromDouble(read<double>()));
      case Tag::Latin1: {
        const std::string_view text = readSizedBytes(1);
        return stealOrThrow(PyUnicode_DecodeLatin1(text.data(), std::ssize(text), nullptr));
      }
      case Tag::Utf16:
      case Tag::Utf32: {
        const std::string_view text = readSizedBytes(tag == Tag::Utf16 ? 2 : 4);
        const auto decode = tag == Tag::Utf16 ? PyUnicode_DecodeUTF16 : PyUnicode_DecodeUTF32;
        int littleEndian = -1;
        return stealOrThrow(decode(text.data(), std::ssize(text), "surrogatepass", &littleEndian));
      }
      case Tag::Bytes: return createBytes(readSizedBytes(1));
      case Tag::Date: {
        const auto milliseconds = read<double>();
        Ref result = getNone();
        deferErrors([&] { result = createLocalDateTime(milliseconds); });
        return result;
      }
      case Tag::List: return stealOrThrow(PyList_New(0));
      case Tag::Set: return stealOrThrow(PySet_New(nullptr));
      case Tag::Object:
      case Tag::Map: return stealOrThrow(PyDict_New());
      case Tag::Reference: {
        const auto index = read<std::uint32_t>();
        if (index >= shared_.size()) throwMalformed();
        return shared_[index];
      }
      case Tag::Shared:
      case Tag::Opaque: break;
    }
    throwMalformed();
  }

  void readItems(PyObject* container, Tag tag, int depth) {
    for (auto count = read<std::uint32_t>(); count > 0; --count) {
      const Ref next = readValue(depth);
      if (tag == Tag::List) {
        checkStatus(PyList_Append(container, next));
      } else {
        const Ref entryValue = tag == Tag::Set ? Ref() : readValue(depth);
        deferErrors([&] { insertKey(container, convertToKey(next, depth), entryValue); });
      }
    }
  }

  // `entryValue` is null for a set. Keys that JavaScript tells apart, such as 1, 1n and true, can be equal in Python.
  static void insertKey(PyObject* container, PyObject* key, PyObject* entryValue) {
    const auto getSize = [&] { return entryValue ? PyDict_GET_SIZE(container) : PySet_GET_SIZE(container); };
    const Py_ssize_t previousSize = getSize();
    checkStatus(entryValue ? PyDict_SetItem(container, key, entryValue) : PySet_Add(container, key));
    if (getSize() > previousSize) return;
    PyErr_Format(PyExc_ValueError, "two %s are equal in Python: %.200R",
                 entryValue ? "keys of a Map" : "members of a Set", key);
    throw PythonError{};
  }

  // JavaScript has no tuples or frozen sets, so a list or a set is converted to one where Python needs a hashable
  // value.
  Ref convertToKey(PyObject* object, int depth) {
    if (PyUnicode_CheckExact(object)) return borrow(object);
    if (PySet_Check(object)) return stealOrThrow(PyFrozenSet_New(object));
    if (!PyList_Check(object)) return borrow(object);
    const Ref parts = stealOrThrow(PyList_New(0));
    for (PyObject* part : getItems(object)) {
      // Without this limit, references could expand a short input without bound.
      if (depth > kMaxNesting || remainingKeyItemCount_-- == 0) {
        throwPythonError(PyExc_ValueError, "a key is too large or contains itself");
      }
      checkStatus(PyList_Append(parts, convertToKey(part, depth + 1)));
    }
    return stealOrThrow(PyList_AsTuple(parts));
  }

  template <typename Number>
  Number read() {
    Number number{};
    std::memcpy(&number, readBytes(sizeof number).data(), sizeof number);
    return number;
  }

  std::string_view readSizedBytes(std::uint64_t unitBytes) { return readBytes(read<std::uint32_t>() * unitBytes); }

  std::string_view readBytes(std::uint64_t length) {
    if (length > remaining_.size()) throwMalformed();
    const std::string_view data = remaining_.substr(0, static_cast<std::size_t>(length));
    remaining_.remove_prefix(data.size());
    return data;
  }

  std::string_view remaining_;
  std::size_t remainingKeyItemCount_;
  std::vector<Ref> shared_;
  Ref deferredError_;
};

}  // namespace

Ref decode(std::string_view data) {
  Decoder decoder(data);
  Ref value = decoder.readValue(0);
  if (!decoder.isAtEnd()) throwMalformed();
  if (decoder.restoreError()) throw PythonError{};
  return value;
}

void decodeEach(std::string_view data, const std::function<bool(PyObject*)>& visit) { Decoder(data).readEach(visit); }

}  // namespace pyfence::runtime::codec
