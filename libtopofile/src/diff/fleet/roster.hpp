#pragma once
#include <cstdint>
#include <string>
#include <topofile/fleet.hpp>
#include <unordered_map>
#include <vector>

#include "diff/fleet/node_files.hpp"
#include "diff/fleet/sketch.hpp"

namespace topofile::fleet {

/// The nodes that have one fingerprint.
struct Shape {
    std::uint64_t fingerprint = 0;
    Sketch sketch;
};

/// A node or a golden file. This is all that is kept for each.
struct Member {
    NodeFile file;
    const Golden* golden = nullptr;
    /// As its file records it, until `name_hosts` has run.
    std::string host;
    const Shape* shape = nullptr;
    Memory memory;
};

using Members = std::vector<const Member*>;

struct Failure {
    NodeFile file;
    std::string message;
};

/// Everything that was read, and the way back to each topology.
class Roster {
public:
    Roster(const std::vector<std::string>& paths, const FleetOptions& options, Workers& workers);

    /// The golden files in their order, then the nodes by path.
    std::vector<Member> members;
    /// By path.
    std::vector<Failure> failures;

    /// Must come before `open`, for all that will be opened.
    void keep_at_hand(const Members& wanted);
    [[nodiscard]] Topology open(const Member& member) const;

private:
    NodeFiles files_;
    std::unordered_map<std::uint64_t, Shape> shapes_;
};

}  // namespace topofile::fleet
