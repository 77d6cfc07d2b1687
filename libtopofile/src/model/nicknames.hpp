#pragma once
#include <string>
#include <topofile/topology.hpp>

namespace topofile {

/// The one word that people call a sort of device by: `EFA`, `ConnectX-7`, `Ethernet`, `NVMe`, `SATA`.
[[nodiscard]] std::string nickname_of(Object device);

}  // namespace topofile
