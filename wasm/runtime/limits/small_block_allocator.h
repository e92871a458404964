// A size-class allocator for small blocks. Pyodide's CPython is built without pymalloc, and malloc spends most of its
// time splitting and merging such blocks. An empty page is returned to malloc.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace pyfence::runtime {

class SmallBlockAllocator {
 public:
  // Before this call, and in any process with addresses wider than 32 bits, `allocate` returns null.
  void enable() { maxBlockBytes_ = sizeof(void*) == 4 ? kMaxBlockBytes : 0; }

  // Returns null if the caller must use malloc instead.
  void* allocate(std::size_t size) {
    if (size - 1 >= maxBlockBytes_) return nullptr;
    const std::size_t sizeClass = (size - 1) / kAlignment;
    Page* page = pageLists_[sizeClass];
    if (!page || !page->freeList) return allocateSlow(sizeClass);
    ++page->liveCount;
    return std::exchange(page->freeList, page->freeList->next);
  }

  [[nodiscard]] bool ownsBlock(void* block) const { return maxBlockBytes_ > 0 && isOwnedPage_[getPageIndex(block)]; }

  // These two require `ownsBlock(block)`.
  static std::size_t getBlockSize(void* block) { return getPage(block)->blockBytes; }

  void deallocate(void* block) {
    Page* page = getPage(block);
    page->freeList = new (block) Block{page->freeList};
    if (--page->liveCount == 0 || !page->link) updatePageList(page);
  }

 private:
  static constexpr std::size_t kAlignment = 8;
  static constexpr std::size_t kMaxBlockBytes = 512;
  static constexpr std::size_t kPageBytes = 16'384;
  // Leaves space for malloc's header, so that pages can be contiguous.
  static constexpr std::size_t kUsableBytes = kPageBytes - kAlignment;

  struct Block {
    Block* next;
  };

  struct alignas(kAlignment) Page {
    std::size_t blockBytes;
    std::size_t bumpOffset = sizeof(Page);
    std::size_t liveCount = 0;
    Block* freeList = nullptr;
    // Links in the size class's list of pages that may have a free block. `link` is the address of the pointer to this
    // page, or null if the page is full.
    Page* next = nullptr;
    Page** link = nullptr;
  };

  static std::size_t getPageIndex(void* block) { return reinterpret_cast<std::uintptr_t>(block) / kPageBytes; }

  static Page* getPage(void* block) {
    return reinterpret_cast<Page*>(static_cast<char*>(block) - reinterpret_cast<std::uintptr_t>(block) % kPageBytes);
  }

  void linkPage(Page* page) {
    page->link = &pageLists_[page->blockBytes / kAlignment - 1];
    page->next = std::exchange(*page->link, page);
    if (page->next) page->next->link = &page->next;
  }

  static void unlinkPage(Page* page) {
    if (page->next) page->next->link = page->link;
    *std::exchange(page->link, nullptr) = page->next;
  }

  [[gnu::noinline]] void* allocateSlow(std::size_t sizeClass) {
    const std::size_t blockBytes = (sizeClass + 1) * kAlignment;
    Page*& page = pageLists_[sizeClass];
    while (page && !page->freeList && page->bumpOffset + blockBytes > kUsableBytes) unlinkPage(page);
    if (page && page->freeList) return allocate(blockBytes);
    if (!page) {
      void* memory = nullptr;
      if (posix_memalign(&memory, kPageBytes, kUsableBytes) != 0) return nullptr;
      isOwnedPage_[getPageIndex(memory)] = true;
      linkPage(new (memory) Page{blockBytes});
    }
    ++page->liveCount;
    return reinterpret_cast<char*>(page) + std::exchange(page->bumpOffset, page->bumpOffset + blockBytes);
  }

  // The first page of a list is kept when it is empty. Otherwise a loop could allocate and free a page in each
  // iteration.
  [[gnu::noinline]] void updatePageList(Page* page) {
    Page* first = pageLists_[page->blockBytes / kAlignment - 1];
    if (page->link) {
      if (page != first) freePage(page);
      return;
    }
    if (first && first->liveCount == 0) freePage(first);
    linkPage(page);
  }

  void freePage(Page* page) {
    unlinkPage(page);
    isOwnedPage_[getPageIndex(page)] = false;
    std::free(page);
  }

  std::size_t maxBlockBytes_ = 0;
  std::array<Page*, kMaxBlockBytes / kAlignment> pageLists_{};
  std::bitset<(1ULL << 32) / kPageBytes> isOwnedPage_;
};

}  // namespace pyfence::runtime
