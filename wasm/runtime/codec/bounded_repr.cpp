#include "runtime/codec/bounded_repr.h"

#include <algorithm>
#include <vector>

#include "runtime/cpython/call.h"
#include "runtime/cpython/values.h"
#include "runtime/limits/budget.h"

namespace pyfence::runtime {
namespace {

constexpr std::size_t kMaxDepth = 200;

class ReprWriter {
 public:
  explicit ReprWriter(std::size_t maxLength)
      : remainingLength_(static_cast<Py_ssize_t>(std::min<std::size_t>(maxLength, 1 << 30))) {
    if (!writer_) throw PythonError{};
  }
  ReprWriter(const ReprWriter&) = delete;
  ReprWriter& operator=(const ReprWriter&) = delete;
  ~ReprWriter() { PyUnicodeWriter_Discard(writer_); }

  Ref finish() {
    if (remainingLength_ < 0) checkStatus(PyUnicodeWriter_WriteChar(writer_, U'…'));
    return stealOrThrow(PyUnicodeWriter_Finish(std::exchange(writer_, nullptr)));
  }

  void writeValue(PyObject* object) {
    if (remainingLength_ < 0) return;
    if (PyList_CheckExact(object)) {
      writeContainer(object, "[", "]");
    } else if (PyTuple_CheckExact(object)) {
      writeContainer(object, "(", PyTuple_GET_SIZE(object) == 1 ? ",)" : ")");
    } else if (PyDict_CheckExact(object) || (PySet_CheckExact(object) && PySet_GET_SIZE(object) > 0)) {
      writeContainer(object, "{", "}");
    } else {
      writeLeaf(object);
    }
  }

 private:
  void writeContainer(PyObject* object, std::string_view opening, std::string_view closing) {
    writeAscii(opening);
    if (ancestors_.size() >= kMaxDepth || std::ranges::contains(ancestors_, object)) {
      writeAscii("...");
    } else {
      ancestors_.push_back(object);
      writeItems(object);
      ancestors_.pop_back();
    }
    writeAscii(closing);
  }

  void writeItems(PyObject* object) {
    const bool isDict = PyDict_Check(object);
    const Ref iterator = stealOrThrow(PyObject_GetIter(isDict ? callFunction(getAttribute(object, "items")) : object));
    for (bool isFirst = true; remainingLength_ >= 0; isFirst = false) {
      const Ref next = Ref::steal(PyIter_Next(iterator));
      if (!next) break;
      if (!isFirst) writeAscii(", ");
      if (isDict) {
        writeValue(getItems(next)[0]);
        writeAscii(": ");
      }
      writeValue(isDict ? getItems(next)[1] : next.get());
    }
    clearErrorUnlessStopped();
  }

  void writeLeaf(PyObject* object) {
    const bool isText = PyUnicode_CheckExact(object) || PyBytes_CheckExact(object);
    const bool isTooLong = isText && PyObject_Length(object) > remainingLength_;
    Ref text =
        Ref::steal(PyObject_Repr(isTooLong ? stealOrThrow(PySequence_GetSlice(object, 0, remainingLength_)) : object));
    clearErrorUnlessStopped();
    if (!text) text = stealOrThrow(PyUnicode_FromFormat("<%T object>", object));
    checkStatus(PyUnicodeWriter_WriteSubstring(writer_, text, 0, consumeLength(PyUnicode_GET_LENGTH(text.get()))));
  }

  void writeAscii(std::string_view text) {
    checkStatus(PyUnicodeWriter_WriteUTF8(writer_, text.data(), consumeLength(std::ssize(text))));
  }

  // Subtracts `length` from the remaining length, and returns how many of those characters fit.
  Py_ssize_t consumeLength(Py_ssize_t length) {
    return std::clamp<Py_ssize_t>(std::exchange(remainingLength_, remainingLength_ - length), 0, length);
  }

  static void clearErrorUnlessStopped() {
    if (!PyErr_Occurred()) return;
    if (isStopped()) throw PythonError{};
    PyErr_Clear();
  }

  PyUnicodeWriter* writer_ = PyUnicodeWriter_Create(0);
  Py_ssize_t remainingLength_;
  std::vector<PyObject*> ancestors_;
};

}  // namespace

Ref createBoundedRepr(PyObject* object, std::size_t maxLength) {
  ReprWriter writer(maxLength);
  writer.writeValue(object);
  return writer.finish();
}

}  // namespace pyfence::runtime
