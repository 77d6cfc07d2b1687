#include "cli/heap.hpp"

#include <cstdint>
#include <cstdlib>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace topofile::cli {

void prepare_heap() {
#if __GLIBC__ * 100 + __GLIBC_MINOR__ >= 233 && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    constexpr std::size_t huge_page = 2 << 20;
    constexpr int step = 24 << 20;
    ::mallopt(M_MMAP_THRESHOLD, 4 << 20);
    ::mallopt(M_TOP_PAD, step);
    ::mallopt(M_TRIM_THRESHOLD, 2 * step);

    // This block is never touched. It makes the heap take its first step, and ends just short of a huge page, which
    // one write before the advice would split.
    constexpr std::size_t margin = 256;
    char* const end = static_cast<char*>(::sbrk(0));
    const std::size_t gap = huge_page - reinterpret_cast<std::uintptr_t>(end) % huge_page;
    static void* const filler = std::malloc(::mallinfo2().keepcost + gap - margin);
    if (filler != nullptr) {
        ::madvise(end + gap, step, MADV_HUGEPAGE);
    }
#endif
}

}  // namespace topofile::cli
