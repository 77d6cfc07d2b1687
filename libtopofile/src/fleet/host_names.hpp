#pragma once
#include <string>
#include <topofile/fleet.hpp>
#include <vector>

#include "fleet/node_list.hpp"

namespace topofile::fleet {

/// The last part of a path.
[[nodiscard]] std::string file_name(const NodeFile& file);

/// Gives each node a host name that is safe in a host list and on a shell line, and fills in the fleet's unreadable
/// files and missing hosts.
void name_hosts(NodeList& all, const std::vector<std::string>& expected, bool from_files, Fleet& fleet);

}  // namespace topofile::fleet
