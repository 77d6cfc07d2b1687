#pragma once

namespace topofile::cli {

/// Tunes glibc's heap for a short process, a third of whose time would go to page faults: it grows in large steps, in
/// huge pages where the kernel offers them, and keeps what is freed.
void prepare_heap();
/// Keeps those gains after a fork.
void prepare_heap_of_child();

}  // namespace topofile::cli
