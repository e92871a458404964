#include "runtime/limits/power_limit.h"

#include <cmath>

#include "runtime/limits/allocator.h"
#include "runtime/limits/budget.h"

namespace pyfence::runtime {
namespace {

// Returns log2 of the absolute value of `integer`. It calls no method of a subclass.
double computeLog2(PyObject* integer) {
  const double value = PyLong_AsDouble(integer);
  if (value != -1 || !PyErr_Occurred()) return std::log2(std::abs(value));
  PyErr_Clear();
  return static_cast<double>(_PyLong_NumBits(integer));
}

}  // namespace

void checkPower(PyObject* base, PyObject* exponent) {
  if (!PyLong_Check(base) || !PyLong_Check(exponent) || PyLong_IsPositive(exponent) != 1) return;
  const double baseBits = computeLog2(base);
  if (baseBits <= 0 || budget.allocationLimit == kNoLimit) return;
  const double resultBytes = baseBits * std::exp2(computeLog2(exponent)) / PyLong_SHIFT * sizeof(digit);
  if (resultBytes <= static_cast<double>(budget.allocationLimit)) return;
  refuseAllocation("a power that large");
  raiseStop();
}

}  // namespace pyfence::runtime
