#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <topofile/distance.hpp>
#include <vector>

#include "locality/distance/router.hpp"

namespace topofile::locality {

/// How fit a NIC is for a job's traffic, the best first.
enum class NicGrade : std::uint8_t {
    /// Fast, and of the sort of fabric that the machine mainly has.
    main_fabric,
    /// Fast, but of the other sort: RoCE beside InfiniBand, or the reverse. Two ranks need the same sort to talk.
    other_fabric,
    fast,
    /// The OS shows no device for it, though it does for another NIC.
    driverless,
    slow,
    down,
};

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
