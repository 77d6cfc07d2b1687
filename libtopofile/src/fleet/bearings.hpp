#pragma once
#include <optional>
#include <unordered_map>

#include "fleet/node_list.hpp"

namespace topofile::fleet {

/// How a profile differs from the fleet's landmark, which is its commonest. One diff for each profile then tells which
/// pairs are worth a diff of their own.
struct Bearing {
    /// For each change, hashes of where it is and of what is there now. Sorted.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> changes;
    std::uint64_t digest = 0;
};

class Bearings {
public:
    /// With fewer profiles than this, comparing them all costs as little.
    static constexpr std::size_t fewest_worth_it = 8;

    Bearings(const NodeList& all, DiffOptions rules, Workers& workers);

    /// Finds those that are not known yet. The first node ever given is the landmark.
    void take(const Nodes& nodes);
    /// Null before `take`.
    [[nodiscard]] const Bearing* of(const Node& node) const;

private:
    const NodeList& all_;
    DiffOptions rules_;
    Workers& workers_;
    std::optional<Topology> landmark_;
    std::unordered_map<const Profile*, Bearing> known_;
};

/// True if both changed in one place, to different values.
[[nodiscard]] bool conflict(const Bearing& one, const Bearing& other);
/// How many changes only one of them has.
[[nodiscard]] std::size_t gap_between(const Bearing& one, const Bearing& other);

/// The errors and warnings between two nodes; "not compared" is neither.
[[nodiscard]] std::vector<Change> real_changes(const Topology& from, const Topology& to, const DiffOptions& rules);
/// The same from a node back to the one that it was held against. What only one of two tools lists is left out.
[[nodiscard]] std::vector<Change> changes_back(const Node& node, const Topology& own, const Node& base,
                                               const Topology& bases, const DiffOptions& rules);

}  // namespace topofile::fleet
