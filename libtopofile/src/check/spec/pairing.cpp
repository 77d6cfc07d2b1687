#include "check/spec/pairing.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>

#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/pci_tree.hpp"

namespace topofile::health {
namespace {

/// A maximum matching, by augmenting paths. A path is looked up only when it is needed, and on a healthy machine the
/// first try fits.
class Pairing {
public:
    Pairing(const Topology& topology, std::span<const Object> objects, std::vector<Object> neighbors, std::size_t sure)
        : topology_(topology),
          objects_(objects),
          neighbors_(std::move(neighbors)),
          sure_(sure),
          owners_(neighbors_.size()) {}

    /// With `hopeful`, whatever the input leaves open counts as near enough.
    bool place(std::size_t object, PathClass within, bool hopeful) {
        std::vector<bool> tried(neighbors_.size());
        return place(object, within, hopeful, tried);
    }

    [[nodiscard]] std::optional<Distance> nearest(std::size_t object) {
        std::optional<std::size_t> best;
        for (std::size_t neighbor = 0; neighbor < sure_; ++neighbor) {
            if (neighbors_[neighbor] != objects_[object] && (!best || path(object, neighbor) < path(object, *best))) {
                best = neighbor;
            }
        }
        return best ? std::optional(distance(topology_, objects_[object], neighbors_[*best])) : std::nullopt;
    }

private:
    bool place(std::size_t object, PathClass within, bool hopeful, std::vector<bool>& tried) {
        std::vector<std::size_t> order(hopeful ? neighbors_.size() : sure_);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](std::size_t neighbor) {
            const std::int64_t gap = std::int64_t{neighbors_[neighbor].index()} - objects_[object].index();
            return std::pair(owners_[neighbor].has_value(), std::abs(gap));
        });
        return std::ranges::any_of(order, [&](std::size_t neighbor) {
            if (tried[neighbor] || !reaches(object, neighbor, within).value_or(hopeful)) {
                return false;
            }
            tried[neighbor] = true;
            const bool free = !owners_[neighbor] || place(*owners_[neighbor], within, hopeful, tried);
            owners_[neighbor] = free ? object : owners_[neighbor];
            return free;
        });
    }

    PathClass path(std::size_t object, std::size_t neighbor) {
        const auto [entry, is_new] = paths_.try_emplace(object * neighbors_.size() + neighbor);
        if (is_new) {
            entry->second = distance(topology_, objects_[object], neighbors_[neighbor]).path;
        }
        return entry->second;
    }

    /// nullopt if the input cannot tell.
    std::optional<bool> reaches(std::size_t object, std::size_t neighbor, PathClass within) {
        const std::array ends{function_of(objects_[object]), function_of(neighbors_[neighbor])};
        if (objects_[object] == neighbors_[neighbor] || within == PathClass::sys) {
            return objects_[object] != neighbors_[neighbor];
        }
        const PathClass found = path(object, neighbor);
        const bool by_locality = within == PathClass::node && found >= PathClass::node;
        const bool open = (found > PathClass::nv && std::ranges::any_of(ends, is_adrift)) ||
                          (by_locality && (!home_node(ends[0]) || !home_node(ends[1]))) ||
                          (within == PathClass::nv && found > within && !unseen_links(topology_, ends).empty());
        return open ? std::nullopt : std::optional(found <= within);
    }

    const Topology& topology_;
    std::span<const Object> objects_;
    /// The first `sure_` surely are neighbours.
    std::vector<Object> neighbors_;
    std::size_t sure_;
    std::vector<std::optional<std::size_t>> owners_;
    std::unordered_map<std::size_t, PathClass> paths_;
};

}  // namespace

std::vector<Unpaired> pair_up(const Topology& topology, std::span<const Object> objects,
                              std::span<const Object> neighbors, std::span<const Object> doubtful, PathClass within) {
    std::vector<Object> all(neighbors.begin(), neighbors.end());
    all.insert(all.end(), doubtful.begin(), doubtful.end());
    Pairing pairing(topology, objects, std::move(all), neighbors.size());
    std::vector<std::size_t> waiting(objects.size());
    std::iota(waiting.begin(), waiting.end(), 0);
    // The nearest pairs form first, so that the one left over is the one that lost its own.
    for (const PathClass reach : {PathClass::pix, PathClass::pxb, PathClass::phb, PathClass::node, PathClass::sys}) {
        std::erase_if(waiting, [&](std::size_t one) { return pairing.place(one, std::min(reach, within), false); });
        if (reach >= within) {
            break;
        }
    }
    std::vector<Unpaired> unpaired;
    unpaired.reserve(waiting.size());
    for (const std::size_t one : waiting) {
        unpaired.push_back(
            {.object = objects[one], .unsure = pairing.place(one, within, true), .nearest = pairing.nearest(one)});
    }
    return unpaired;
}

}  // namespace topofile::health
