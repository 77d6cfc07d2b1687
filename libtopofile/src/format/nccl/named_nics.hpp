#pragma once
#include <cstddef>

#include "format/nccl/element.hpp"

namespace topofile::nccl {

/// NCCL reads nothing from sysfs above a NIC that it finds by name, and fails on what the file lacks there. So this
/// takes out each `<nic>` below an incomplete element, and all of them if `every_one`. Returns how many went.
std::size_t drop_named_nics(Element& system, bool every_one);

}  // namespace topofile::nccl
