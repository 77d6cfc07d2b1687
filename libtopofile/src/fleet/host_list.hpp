#pragma once
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Host lists in the syntax that Slurm and ClusterShell share.
namespace topofile::fleet {

/// `login,node[001-003,017]`. Only a number at the end of a name is folded, as older Slurms take no other.
[[nodiscard]] std::string fold_hosts(std::span<const std::string> hosts);

/// Takes commas or blanks between names, and several brackets in one. Throws Error.
[[nodiscard]] std::vector<std::string> expand_hosts(std::string_view list);

/// The name without the digits at its end.
[[nodiscard]] std::string_view host_prefix(std::string_view host);

}  // namespace topofile::fleet
