#include "runtime/limits/allocator.h"

#include <malloc.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "runtime/cpython/errors.h"
#include "runtime/limits/budget.h"
#include "runtime/limits/memory_reserve.h"
#include "runtime/limits/small_block_allocator.h"

namespace pyfence::runtime {
namespace {

SmallBlockAllocator smallBlockAllocator;
bool zeroesFreedBlocks = false;

[[gnu::cold]] void* refuseBlock(std::size_t size) noexcept {
  try {
    refuseAllocation("an allocation of " + std::to_string(size) + " bytes");
  } catch (const std::exception&) {
    isHeapExhausted = true;
  }
  return nullptr;
}

void* recordFailure(void* block) {
  if (!block) isHeapExhausted = true;
  return block;
}

// Pyodide's CPython implements its allocators with plain malloc, so these replace them instead of wrapping them. Python
// expects a distinct block for a size of zero. An extension may pass a raw block to `free`, so raw blocks never come
// from `smallBlockAllocator`.
template <bool isRaw>
void* allocate(void* /*context*/, std::size_t size) {
  if (size > budget.allocationLimit) return refuseBlock(size);
  void* smallBlock = isRaw ? nullptr : smallBlockAllocator.allocate(size);
  return smallBlock ? smallBlock : recordFailure(std::malloc(std::max<std::size_t>(size, 1)));
}

template <bool isRaw>
void* allocateZeroed(void* /*context*/, std::size_t count, std::size_t itemSize) {
  // CPython has checked that the product fits.
  const std::size_t size = count * itemSize;
  if (size > budget.allocationLimit) return refuseBlock(size);
  void* smallBlock = isRaw ? nullptr : smallBlockAllocator.allocate(size);
  return smallBlock ? std::memset(smallBlock, 0, size) : recordFailure(std::calloc(std::max<std::size_t>(size, 1), 1));
}

void freeBlock(void* /*context*/, void* block) {
  if (smallBlockAllocator.ownsBlock(block)) return smallBlockAllocator.deallocate(block);
  if (block && zeroesFreedBlocks) explicit_bzero(block, malloc_usable_size(block));
  std::free(block);
}

template <bool isRaw>
void* reallocate(void* context, void* block, std::size_t size) {
  if (!block) return allocate<isRaw>(context, size);
  if (size > budget.allocationLimit) return refuseBlock(size);
  if (!smallBlockAllocator.ownsBlock(block)) return recordFailure(std::realloc(block, std::max<std::size_t>(size, 1)));
  const std::size_t capacity = SmallBlockAllocator::getBlockSize(block);
  if (size <= capacity && size > capacity / 2) return block;
  void* newBlock = allocate<isRaw>(context, size);
  if (!newBlock) return nullptr;
  std::memcpy(newBlock, block, std::min(size, capacity));
  smallBlockAllocator.deallocate(block);
  return newBlock;
}

template <bool isRaw>
void replaceAllocator(PyMemAllocatorDomain domain) {
  PyMemAllocatorEx allocator{nullptr, allocate<isRaw>, allocateZeroed<isRaw>, reallocate<isRaw>, freeBlock};
  PyMem_SetAllocator(domain, &allocator);
}

// `allocateBlock` is the C library's allocator, which would allocate `size` bytes.
template <typename Allocate>
void* allocateForExtension(std::size_t size, Allocate allocateBlock) {
  if (size <= budget.allocationLimit) return recordFailure(allocateBlock());
  errno = ENOMEM;
  return refuseBlock(size);
}

}  // namespace

void refuseAllocation(const std::string& what) {
  requestStop(getRefusalType(), "eval-max-alloc",
              "eval-max-alloc=" + std::to_string(budget.allocationLimit) + ": " + what + " is not allowed");
}

void installAllocator() {
  replaceAllocator<true>(PYMEM_DOMAIN_RAW);
  replaceAllocator<false>(PYMEM_DOMAIN_MEM);
  replaceAllocator<false>(PYMEM_DOMAIN_OBJ);
}

void enableBlockZeroing() { zeroesFreedBlocks = true; }

void enableSmallBlocks() {
  zeroesFreedBlocks = false;
  smallBlockAllocator.enable();
}

// Compiled extensions are linked to each `pyfence_override_NAME` in place of NAME (scripts/build/trim-glue.mjs). The
// blocks come from the C library, so `free` needs no override.
// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" {

[[gnu::used]] void* pyfence_override_malloc(std::size_t size) {
  return allocateForExtension(size, [&] { return std::malloc(size); });
}

[[gnu::used]] void* pyfence_override_calloc(std::size_t count, std::size_t itemSize) {
  std::size_t size = 0;
  if (__builtin_mul_overflow(count, itemSize, &size)) size = kNoLimit;
  return allocateForExtension(size, [&] { return std::calloc(count, itemSize); });
}

[[gnu::used]] void* pyfence_override_realloc(void* block, std::size_t size) {
  return allocateForExtension(size, [&] { return std::realloc(block, size); });
}

[[gnu::used]] void* pyfence_override_aligned_alloc(std::size_t alignment, std::size_t size) {
  return allocateForExtension(size, [&] { return std::aligned_alloc(alignment, size); });
}

[[gnu::used]] void* pyfence_override_memalign(std::size_t alignment, std::size_t size) {
  return allocateForExtension(size, [&] { return memalign(alignment, size); });
}

[[gnu::used]] int pyfence_override_posix_memalign(void** block, std::size_t alignment, std::size_t size) {
  int status = ENOMEM;
  allocateForExtension(size, [&] { return (status = posix_memalign(block, alignment, size)) == 0 ? *block : nullptr; });
  return status;
}

// operator new(size_t)
[[gnu::used]] void* pyfence_override__Znwm(std::size_t size) {
  void* block = pyfence_override_malloc(std::max<std::size_t>(size, 1));
  if (!block) throw std::bad_alloc();
  return block;
}

// operator new[](size_t)
[[gnu::used]] void* pyfence_override__Znam(std::size_t size) { return pyfence_override__Znwm(size); }
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

}  // namespace pyfence::runtime
