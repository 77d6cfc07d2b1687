#pragma once
#include <cstdint>
#include <optional>

#include "capture/source/dir.hpp"

namespace topofile::sysfs {

/// Adds an `access` with the bandwidths and latencies in `figures`, if firmware gave any. The files count bandwidth in
/// `bandwidth_unit` bytes per second.
std::optional<ObjectBuilder> add_access(ObjectBuilder memory, const Dir& figures, std::uint64_t bandwidth_unit);

}  // namespace topofile::sysfs
