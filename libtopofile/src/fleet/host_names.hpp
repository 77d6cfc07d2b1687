#pragma once
#include <string>
#include <topofile/fleet.hpp>
#include <vector>

#include "base/json_writer.hpp"
#include "fleet/node_list.hpp"

namespace topofile::fleet {

/// The last part of a path.
[[nodiscard]] std::string file_name(const NodeFile& file);

/// The same for all the ways to write one host's name.
[[nodiscard]] std::string host_key(std::string_view host);
/// Throws Error if a list of `expect` is malformed.
[[nodiscard]] std::vector<std::string> expected_hosts(const FleetOptions& options);
/// The field `unreadable`.
JsonWriter& write_unreadable(JsonWriter& json, const std::vector<UnreadableFile>& files);

/// Gives each node a host name that is safe in a host list and on a shell line, and fills in the fleet's unreadable
/// files and missing hosts.
void name_hosts(NodeList& all, const std::vector<std::string>& expected, bool from_files, Fleet& fleet);

}  // namespace topofile::fleet
