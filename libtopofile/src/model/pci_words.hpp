#pragma once
#include <string>
#include <string_view>
#include <topofile/topology.hpp>

namespace topofile {

/// The vendor as people say it: `NVIDIA`, not `NVIDIA Corporation`. Empty if it is unknown.
[[nodiscard]] std::string short_vendor_name(Object function);

/// What sort of thing a PCI function is: `GPU`, `Ethernet NIC`, `switch port`.
[[nodiscard]] std::string_view class_noun(Object function);

}  // namespace topofile
