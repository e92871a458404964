#include "runtime/limits/memory_reserve.h"

#include <cstdlib>
#include <utility>

namespace pyfence::runtime {
namespace {

constexpr std::size_t kReserveBytes = 2'000'000;

void* reserve = nullptr;

}  // namespace

bool isHeapExhausted = false;

void acquireReserve() {
  isHeapExhausted = false;
  if (!reserve) reserve = std::malloc(kReserveBytes);
}

void releaseReserve() { std::free(std::exchange(reserve, nullptr)); }

}  // namespace pyfence::runtime
