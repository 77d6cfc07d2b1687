#pragma once
#include <string>
#include <topofile/topology.hpp>

#include "base/problems.hpp"

namespace topofile {

class XmlDocument;

[[nodiscard]] Topology read_own_xml(const XmlDocument& document, Problems& problems);
[[nodiscard]] std::string write_own_xml(const Topology& topology);

}  // namespace topofile
