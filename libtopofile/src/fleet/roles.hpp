#pragma once
#include <string>
#include <unordered_set>
#include <vector>

#include "fleet/explanation.hpp"

namespace topofile::fleet {

/// Groups, and one explanation for each.
struct Sorting {
    std::vector<Group> groups;
    std::vector<Explanation> explanations;
    /// The nodes on no host list, where each of several golden files has one.
    std::unordered_set<const Node*> without_role{};
    /// The golden files whose list names none of the nodes.
    std::unordered_set<const Node*> without_hosts{};
};

/// The hosts of each golden file's list, as `host_key` gives them. Throws Error if a list is malformed.
using Roles = std::vector<std::unordered_set<std::string>>;
[[nodiscard]] Roles roles_of(const std::vector<Golden>& goldens);

/// Forms and explains the groups. A host meets only the golden files of its role.
[[nodiscard]] Sorting sort_nodes(NodeList& all, const Roles& roles, const DiffOptions& rules, Workers& workers);

}  // namespace topofile::fleet
