#include "cli/heap.hpp"

#include <cstdint>
#include <cstdlib>
#include <malloc.h>
#include <memory>
#include <sys/mman.h>
#include <unistd.h>

#if __GLIBC__ * 100 + __GLIBC_MINOR__ >= 233 && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define TOPOFILE_OWN_HEAP 1
#endif

namespace topofile::cli {
#ifdef TOPOFILE_OWN_HEAP
namespace {

constexpr std::size_t huge_page = 2 << 20;
constexpr int step = 24 << 20;
constexpr std::size_t margin = 256;

/// How far it is to the next huge page.
std::size_t gap_after(const char* place) { return huge_page - reinterpret_cast<std::uintptr_t>(place) % huge_page; }

}  // namespace
#endif

void prepare_heap() {
#ifdef TOPOFILE_OWN_HEAP
    ::mallopt(M_MMAP_THRESHOLD, 4 << 20);
    ::mallopt(M_TOP_PAD, step);
    ::mallopt(M_TRIM_THRESHOLD, 2 * step);

    // This block is never touched. It makes the heap take its first step, and ends just short of a huge page, which
    // one write before the advice would split.
    char* const end = static_cast<char*>(::sbrk(0));
    const std::size_t gap = gap_after(end);
    static void* const filler = std::malloc(::mallinfo2().keepcost + gap - margin);
    if (filler != nullptr) {
        ::madvise(end + gap, step, MADV_HUGEPAGE);
    }
#endif
}

void prepare_thread_heap() {
#ifdef TOPOFILE_OWN_HEAP
    // A thread's heap is apart from the process's, and starts with its first block.
    const std::unique_ptr<char> first = std::make_unique<char>();
    const std::size_t gap = gap_after(first.get());
    static void* const filler = std::malloc(gap - margin);
    if (filler != nullptr) {
        ::madvise(first.get() + gap, step - huge_page, MADV_HUGEPAGE);
    }
#endif
}

}  // namespace topofile::cli
