// The Python call stack.
#pragma once

#include <iterator>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// An input range over the frames of the stack, from the running frame outwards.
class StackFrames {
 public:
  // Both are borrowed, and valid until the iterator advances.
  struct Entry {
    PyFrameObject* frame;
    PyCodeObject* code;
  };

  class Iterator {
   public:
    explicit Iterator(PyFrameObject* ownedFrame) { moveTo(ownedFrame); }

    Entry operator*() const { return {getFrame(), reinterpret_cast<PyCodeObject*>(code_.get())}; }
    void operator++() { moveTo(PyFrame_GetBack(getFrame())); }
    bool operator==(std::default_sentinel_t /*end*/) const { return !frame_; }

   private:
    [[nodiscard]] PyFrameObject* getFrame() const { return reinterpret_cast<PyFrameObject*>(frame_.get()); }

    void moveTo(PyFrameObject* ownedFrame) {
      frame_ = Ref::steal(reinterpret_cast<PyObject*>(ownedFrame));
      code_ = Ref::steal(ownedFrame ? reinterpret_cast<PyObject*>(PyFrame_GetCode(ownedFrame)) : nullptr);
    }

    Ref frame_;
    Ref code_;
  };

  [[nodiscard]] Iterator begin() const { return Iterator(PyThreadState_GetFrame(PyThreadState_Get())); }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }
};

// Returns the code of the running frame, which keeps it alive, or null if no Python is running.
inline PyCodeObject* findRunningCode() {
  PyFrameObject* frame = PyEval_GetFrame();
  PyCodeObject* code = frame ? PyFrame_GetCode(frame) : nullptr;
  Py_XDECREF(code);
  return code;
}

inline int getStackDepth(const PyThreadState* thread = PyThreadState_Get()) {
  return thread->py_recursion_limit - thread->py_recursion_remaining;
}

}  // namespace pyfence::runtime
