#pragma once
#include <map>
#include <string>
#include <topofile/topology.hpp>

#include "base/problems.hpp"

/// The topology XML of NCCL (version 1) and RCCL (version 2), as NCCL_TOPO_FILE takes it.
namespace topofile {

class XmlDocument;

[[nodiscard]] Topology read_nccl_xml(const XmlDocument& document, Problems& problems);

/// Throws Error if `bus_map` does not fit the topology, or the file would be past NCCL's limits.
[[nodiscard]] std::string write_nccl_xml(const Topology& topology, const std::map<PciAddress, PciAddress>& bus_map,
                                         Diagnostics& losses);

}  // namespace topofile
