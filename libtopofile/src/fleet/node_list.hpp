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
};

using Nodes = std::vector<const Node*>;

struct Failure {
    NodeFile file;
    std::string message;
};

/// Everything that was read, and the way back to each topology.
class NodeList {
public:
    NodeList(const std::vector<std::string>& paths, const FleetOptions& options, Workers& workers);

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

}  // namespace topofile::fleet
