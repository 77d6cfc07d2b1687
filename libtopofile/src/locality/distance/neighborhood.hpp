#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <topofile/distance.hpp>
#include <vector>

#include "locality/distance/lookalikes.hpp"
#include "locality/distance/router.hpp"

namespace topofile::locality {

/// How fit a neighbour is for a job, the best first. All but `fast` and `no_memory` are for NICs.
enum class Grade : std::uint8_t {
    /// Fast, and of the sort of fabric that the machine mainly has.
    main_fabric,
    /// Fast, but of the other sort: RoCE beside InfiniBand, or the reverse. Two ranks need the same sort to talk.
    other_fabric,
    fast,
    /// The OS shows no device for it, though it does for another NIC.
    driverless,
    slow,
    down,
    /// A NUMA node that has only CPUs or devices.
    no_memory,
};

[[nodiscard]] std::span<const Object> members_of(const Topology& topology, Neighbor sort);

/// Those of `nics` that have the grade of the first of `chosen`.
[[nodiscard]] std::vector<Object> nics_as_fit_as(std::span<const Object> chosen, std::span<const Object> nics);

/// Ranks the objects of one sort by how well they serve another. Of those that tie, the least taken comes first.
class Neighborhood {
public:
    Neighborhood(const Topology& topology, Neighbor sort, std::vector<Object> members);
    Neighborhood(const Neighborhood&) = delete;
    Neighborhood& operator=(const Neighborhood&) = delete;
    ~Neighborhood() = default;

    /// The paths to all members but `from` itself, the best first.
    [[nodiscard]] std::vector<Distance> ranking(Object from, const Takers& takers) const;
    /// The place among the members of the first of `ranking`. Unless it is down, it counts as taken once more.
    /// A node without memory is never chosen.
    std::optional<std::size_t> choose(Object from, Takers& takers);
    /// What `choose` gives, unless it is down.
    std::optional<Object> take(Object from, Takers& takers);
    /// The path as `ranking` has it.
    [[nodiscard]] Distance path_to(std::size_t member, Object from) const;

private:
    struct Candidate;
    class Search;
    [[nodiscard]] Candidate candidate(std::size_t member, Object from, const Takers& takers) const;

    Router router_;
    Neighbor sort_;
    std::vector<Object> members_;
    std::vector<Grade> grades_;
    Grade best_grade_;
    Lookalikes lookalikes_;
};

}  // namespace topofile::locality
