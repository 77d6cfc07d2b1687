#include "cli/heap.hpp"

#include <cstdint>
#include <cstdlib>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace topofile::cli {

#if __GLIBC__ * 100 + __GLIBC_MINOR__ >= 233 && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
namespace {

constexpr std::size_t huge_page = 2 << 20;
constexpr std::size_t margin = 256;

/// How far it is to the next huge page.
std::size_t gap_after(const char* place) { return huge_page - reinterpret_cast<std::uintptr_t>(place) % huge_page; }

}  // namespace

void prepare_heap() {
    constexpr int step = 24 << 20;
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
}

void prepare_heap_of_child() {
    // The thread that reads should use the heap that was prepared.
    ::mallopt(M_ARENA_MAX, 1);
    // This block skips the huge page that the parent shares, which would be copied one small page at a time.
    const char* const top = static_cast<char*>(::sbrk(0)) - ::mallinfo2().keepcost;
    [[maybe_unused]] static void* volatile const filler = std::malloc(gap_after(top));
}
#else
void prepare_heap() {}
void prepare_heap_of_child() {}
#endif

}  // namespace topofile::cli
