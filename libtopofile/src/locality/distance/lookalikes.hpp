#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "locality/distance/router.hpp"

namespace topofile::locality {

/// Places in a list of objects, rising.
using Members = std::vector<std::size_t>;

/// Sorts objects into groups whose members are all equally far from whatever reaches them the same way. A search for
/// the nearest then needs one path for each group, however many cards there are.
class Lookalikes {
public:
    /// Objects with different `traits` are never alike. `objects` must outlive it.
    Lookalikes(const Topology& topology, const GpuLinks& links, std::span<const Object> objects,
               std::vector<std::size_t> traits);

    [[nodiscard]] std::optional<std::size_t> place_of(Object object) const;
    /// Those in or below a PCI function or host bridge, for paths that turn round there.
    [[nodiscard]] const std::vector<Members>& below(Object top);
    /// Those on NVSwitches, for paths through these.
    [[nodiscard]] const std::vector<Members>& switched() const { return switched_; }
    /// All of them, for paths through the CPUs.
    [[nodiscard]] const std::vector<Members>& anywhere() const { return anywhere_; }
    /// The places in `anywhere` of the groups that may be nearer than `SYS` to something on a NUMA node.
    [[nodiscard]] const std::vector<std::size_t>& near(Object node);

private:
    void group_anywhere(const Topology& topology, const GpuLinks& links);

    std::span<const Object> objects_;
    std::vector<std::size_t> traits_;
    /// Places, by `Object::index`.
    std::map<std::uint32_t, std::size_t> places_;
    std::vector<Members> switched_;
    std::vector<Members> anywhere_;
    /// For each of `anywhere_`, the node that all paths to it lead through, if there is one.
    std::vector<std::optional<Object>> homes_;
    // Both by `Object::index`, and filled as they are asked for.
    std::map<std::uint32_t, std::vector<Members>> below_;
    std::map<std::uint32_t, std::vector<std::size_t>> near_;
};

/// How often each object was chosen.
class Takers {
public:
    [[nodiscard]] std::size_t of(std::size_t member) const;
    void add(std::size_t member) { ++counts_[member]; }
    /// The first of those that were chosen least. The group must stay where it is.
    [[nodiscard]] std::optional<std::size_t> least_taken(const Members& group,
                                                         const std::function<bool(std::size_t)>& passed_over);

private:
    /// None of a group was chosen fewer than `fewest` times, and those before `position` more often.
    struct Cursor {
        std::size_t fewest = 0;
        std::size_t position = 0;
    };

    std::unordered_map<std::size_t, std::size_t> counts_;
    std::unordered_map<const Members*, Cursor> cursors_;
};

}  // namespace topofile::locality
