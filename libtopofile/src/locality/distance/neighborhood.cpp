#include "locality/distance/neighborhood.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "locality/distance/pci_path.hpp"
#include "locality/hardware.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

namespace topofile {
namespace locality {

struct Neighborhood::Candidate {
    std::size_t member = 0;
    /// Lower is better: grade, path class, latency across nodes, bandwidth, latency.
    std::tuple<NicGrade, PathClass, double, double, double> cost;
    Distance path;
};

Neighborhood::Neighborhood(const Topology& topology, Neighbor sort, std::vector<Object> members)
    : router_(topology),
      sort_(sort),
      members_(std::move(members)),
      grades_(sort == Neighbor::nic ? grade_nics(members_) : std::vector(members_.size(), NicGrade::fast)),
      takers_(members_.size()),
      everyone_(members_.size()) {
    std::iota(everyone_.begin(), everyone_.end(), 0);
    const auto best = std::ranges::min_element(grades_);
    for (const std::size_t member : everyone_) {
        if (const auto node = home_node(members_[member]); sort == Neighbor::nic && node && grades_[member] == *best) {
            best_by_node_[node->index()].push_back(member);
        }
    }
}

std::vector<Neighborhood::Candidate> Neighborhood::rank(Object from, std::span<const std::size_t> among) const {
    std::vector<Candidate> ranked;
    for (const std::size_t member : among) {
        if (members_[member] == function_of(from)) {
            continue;
        }
        Distance path = router_.between(from, members_[member]);
        const auto wire = sort_ == Neighbor::nic ? wire_bytes_per_s(members_[member]) : std::nullopt;
        // Memory of all kinds can be local, and then only its latency tells it apart.
        const bool by_latency = sort_ == Neighbor::numa || path.path == PathClass::sys;
        const PathClass reach = sort_ == Neighbor::numa && path.path != PathClass::sys && path.path != PathClass::self
                                    ? PathClass::node
                                    : path.path;
        const std::tuple cost(grades_[member], reach, by_latency ? path.latency_ns : 0,
                              -narrower(path.bytes_per_s, wire).value_or(0), path.latency_ns);
        if (const std::string_view flaw = flaw_of(grades_[member]); !flaw.empty()) {
            path.notes.emplace(path.notes.begin(), flaw);
        }
        ranked.push_back({.member = member, .cost = cost, .path = std::move(path)});
    }
    std::ranges::stable_sort(ranked, {}, [&](const Candidate& one) { return std::tie(one.cost, takers_[one.member]); });
    return ranked;
}

std::vector<Distance> Neighborhood::ranking(Object from) const {
    std::vector<Distance> paths;
    for (Candidate& candidate : rank(from, everyone_)) {
        paths.push_back(std::move(candidate.path));
    }
    return paths;
}

std::vector<std::size_t> Neighborhood::best_for(Object from) const {
    // Nothing beats a NIC of the best grade on the same node. Looking there first keeps a large machine cheap.
    const auto node = home_node(from);
    const auto local = node ? best_by_node_.find(node->index()) : best_by_node_.end();
    std::vector<Candidate> ranked = local == best_by_node_.end() ? std::vector<Candidate>{} : rank(from, local->second);
    if (ranked.empty()) {
        ranked = rank(from, everyone_);
    }
    std::vector<std::size_t> best;
    for (const Candidate& candidate : ranked) {
        if (candidate.cost == ranked.front().cost && grades_[candidate.member] != NicGrade::down) {
            best.push_back(candidate.member);
        }
    }
    std::ranges::sort(best);
    return best;
}

std::optional<Object> Neighborhood::take(Object from) {
    const auto [known, is_new] = ties_.try_emplace(from.index());
    if (is_new) {
        known->second = best_for(from);
    }
    if (known->second.empty()) {
        return std::nullopt;
    }
    const std::size_t member = std::ranges::min(known->second, {}, [&](std::size_t one) { return takers_[one]; });
    ++takers_[member];
    return members_[member];
}

namespace {

std::span<const Object> members_of(const Topology& topology, Neighbor sort) {
    switch (sort) {
        case Neighbor::nic:
            return topology.nics();
        case Neighbor::gpu:
            return topology.gpus();
        case Neighbor::drive:
            return topology.drives();
        case Neighbor::numa:
            break;
    }
    return topology.all(Kind::numa);
}

/// Those like `object` that choose their neighbours before it does.
std::vector<Object> earlier_peers(const Topology& topology, Object object) {
    const auto role = role_selector(object);
    const std::string word = role ? role->substr(0, role->find(':')) : selector_word(object);
    const auto home = home_node(object);
    std::vector<Object> peers;
    for (const Object peer : objects_called(topology, word).value_or(std::span<const Object>{})) {
        if (peer == object) {
            break;
        }
        if (role || home_node(peer) == home) {
            peers.push_back(peer);
        }
    }
    return peers;
}

}  // namespace
}  // namespace locality

std::vector<Distance> nearest(const Topology& topology, Object from, Neighbor sort) {
    locality::require_endpoint(from);
    const std::span<const Object> members = locality::members_of(topology, sort);
    locality::Neighborhood neighborhood(topology, sort, {members.begin(), members.end()});
    for (const Object peer : locality::earlier_peers(topology, locality::function_of(from))) {
        neighborhood.take(peer);
    }
    return neighborhood.ranking(from);
}

}  // namespace topofile
