#pragma once
#include <cstddef>
#include <map>
#include <optional>
#include <topofile/distance.hpp>
#include <vector>

#include "locality/distance/nic.hpp"
#include "locality/distance/router.hpp"

namespace topofile::locality {

/// Ranks the objects of one sort by how well they serve another. It counts who took which, so that ties are spread.
class Neighborhood {
public:
    Neighborhood(const Topology& topology, Neighbor sort, std::vector<Object> members);

    /// The paths to all members but `from` itself, the best first.
    [[nodiscard]] std::vector<Distance> ranking(Object from) const;
    /// The first of `ranking`, unless it is down. From then on it counts as taken once more.
    std::optional<Object> take(Object from);

private:
    struct Candidate;
    [[nodiscard]] std::vector<Candidate> rank(Object from, std::span<const std::size_t> among) const;
    [[nodiscard]] std::vector<std::size_t> best_for(Object from) const;

    Router router_;
    Neighbor sort_;
    std::vector<Object> members_;
    std::vector<NicGrade> grades_;
    std::vector<std::size_t> takers_;
    std::vector<std::size_t> everyone_;
    /// The members of the best grade, by `Object::index` of their NUMA node.
    std::map<std::uint32_t, std::vector<std::size_t>> best_by_node_;
    /// What `best_for` gave, by `Object::index`.
    std::map<std::uint32_t, std::vector<std::size_t>> ties_;
};

}  // namespace topofile::locality
