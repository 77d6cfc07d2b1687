#pragma once
#include <string>
#include <topofile/diagnostics.hpp>
#include <topofile/topology.hpp>

#include "base/problems.hpp"

namespace topofile {

class XmlDocument;

/// Reads hwloc's XML v1, v2 or v3. Infos and userdata that no attribute holds are kept as objects.
[[nodiscard]] Topology read_hwloc_xml(const XmlDocument& document, Problems& problems);

/// Writes hwloc's XML of version 2 or 3, in the subset that both of hwloc's parsers read. One warning in `losses`
/// lists what the format cannot hold.
[[nodiscard]] std::string write_hwloc_xml(const Topology& topology, int version, Diagnostics& losses);

}  // namespace topofile
