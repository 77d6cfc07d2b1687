#pragma once
#include <memory>

// How the public structs grow. Options and results lie in the inline namespace `abi2`, with the functions that take
// or give them, and each ends in a `room` that programs leave alone. A later release keeps its new fields in that room,
// behind member functions, so no layout ever changes. The structs outside the namespace are complete.

// Only the library's shims for programs built with 1.0.0 define this otherwise.
#ifndef TOPOFILE_INLINE
#define TOPOFILE_INLINE inline
#endif

namespace topofile::detail {

/// Copies share it, so the library replaces its content and never changes it.
using Room = std::shared_ptr<const void>;

}  // namespace topofile::detail
