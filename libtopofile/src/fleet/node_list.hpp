#pragma once
#include <cstdint>
#include <string>
#include <topofile/fleet.hpp>
#include <unordered_map>
#include <vector>

#include "fleet/node_files.hpp"
#include "fleet/profile.hpp"

namespace topofile::fleet {

/// A node or a golden file. This is all that is kept for each.
struct Node {
    NodeFile file;
    const Golden* golden = nullptr;
    /// As its file records it, until `name_hosts` has run.
    std::string host;
    const Profile* profile = nullptr;
    Memory memory;
    /// What the list's observer returned for it.
    std::size_t ticket = 0;
};

using Nodes = std::vector<const Node*>;

struct Failure {
    NodeFile file;
    std::string message;
};

/// Everything that was read, and the way back to each topology.
class NodeList {
public:
    /// Sees each node while it is loaded, on any thread. If it throws Error, the node counts as unreadable.
    using Observer = std::function<std::size_t(const Topology&)>;

    /// Throws Error if no node can be read.
    NodeList(const std::vector<std::string>& paths, const FleetOptions& options, Workers& workers,
             const Observer& observer);

    /// The golden files in their order, then the nodes by path.
    std::vector<Node> nodes;
    /// By path.
    std::vector<Failure> failures;

    /// Must come before `open`, for all that will be opened.
    void keep_at_hand(const Nodes& wanted);
    [[nodiscard]] Topology open(const Node& node) const;

private:
    NodeFiles files_;
    std::unordered_map<std::uint64_t, Profile> profiles_;
};

/// Throws now what the first diff would throw after all files are read, or never.
void check_rules(const DiffOptions& rules);

}  // namespace topofile::fleet
