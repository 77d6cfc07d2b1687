#include "locality/distance/neighborhood.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "base/lists.hpp"
#include "model/affinity.hpp"
#include "model/attributes.hpp"
#include "model/devices.hpp"
#include "model/network.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"

namespace topofile {
namespace locality {
namespace {

/// A NIC is slow if the machine has one that is this many times as fast.
constexpr double slow_factor = 3;

bool has_os_device(Object nic) {
    return std::ranges::any_of(nic.children(), [](Object child) { return kinds::os_devices.contains(child.kind()); });
}

/// Why a NIC of this grade is passed over; empty for a good one.
std::string_view flaw_of(NicGrade grade) {
    switch (grade) {
        case NicGrade::other_fabric:
            return "it is not on the machine's main fabric";
        case NicGrade::driverless:
            return "the OS shows no device for it";
        case NicGrade::slow:
            return "it is slow beside the machine's other NICs";
        case NicGrade::down:
            return "its ports are down";
        default:
            return {};
    }
}

/// The grade of each. Fast and slow are relative to the fastest of them.
std::vector<NicGrade> grade_nics(std::span<const Object> nics) {
    const bool shows_os_devices = std::ranges::any_of(nics, has_os_device);
    std::vector<NicGrade> grades;
    // A link that trained badly does not turn a fabric card into a management port, so its full speed counts.
    std::vector<std::optional<double>> speeds;
    double fastest = 0;
    for (const Object nic : nics) {
        const bool down = working_ports(nic).empty() && !ports_of(nic).empty();
        const bool driverless = shows_os_devices && !has_os_device(nic);
        grades.push_back(down ? NicGrade::down : driverless ? NicGrade::driverless : NicGrade::fast);
        speeds.push_back(narrower(wire_bytes_per_s(nic), link_of(nic).full_bytes_per_s()));
        fastest = std::max(fastest, down ? 0 : speeds.back().value_or(0));
    }
    std::vector<Fabric> fabrics(nics.size(), Fabric::none);
    for (std::size_t index = 0; index < nics.size(); ++index) {
        if (grades[index] != NicGrade::down && speeds[index] && *speeds[index] * slow_factor < fastest) {
            grades[index] = NicGrade::slow;
        } else if (grades[index] == NicGrade::fast) {
            fabrics[index] = fabric_of(nics[index]);
        }
    }
    // One InfiniBand card beside an Ethernet card with two functions is still the machine's fabric.
    const bool mostly_native =
        2 * std::ranges::count(fabrics, Fabric::native) >= std::ranges::count(fabrics, Fabric::over_ethernet);
    for (std::size_t index = 0; index < nics.size(); ++index) {
        if (fabrics[index] != Fabric::none) {
            grades[index] =
                (fabrics[index] == Fabric::native) == mostly_native ? NicGrade::main_fabric : NicGrade::other_fabric;
        }
    }
    return grades;
}

}  // namespace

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
    return mapped(rank(from, everyone_), [](Candidate& candidate) { return std::move(candidate.path); });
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

struct Queue {
    Neighborhood neighborhood;
    /// The position of the first peer that has not chosen.
    std::size_t next = 0;
};

/// Objects of one role, or of one kind on one NUMA node, choose their neighbours in turn, which spreads ties.
class Turns {
public:
    Turns(const Topology& topology, Neighbor sort) : topology_(topology), sort_(sort) {}

    /// The ranking that is left when those before `from` have chosen.
    std::vector<Distance> ranking(Object from) {
        require_endpoint(from);
        const Object chooser = function_of(from);
        const auto role = role_selector(chooser);
        const std::string word = role ? role->substr(0, role->find(':')) : selector_word(chooser);
        const auto home = role ? std::nullopt : home_node(chooser);
        const auto peers = objects_called(topology_, word).value_or(std::span<const Object>{});
        const auto turn = static_cast<std::size_t>(std::ranges::find(peers, chooser) - peers.begin());

        std::optional<Queue>& queue = queues_[{word, home.value_or(topology_.machine()).index()}];
        if (!queue || queue->next > turn) {
            const std::span<const Object> members = members_of(topology_, sort_);
            queue.emplace(Queue{.neighborhood = Neighborhood(topology_, sort_, {members.begin(), members.end()})});
        }
        for (; queue->next < turn; ++queue->next) {
            if (role || home_node(peers[queue->next]) == home) {
                queue->neighborhood.take(peers[queue->next]);
            }
        }
        return queue->neighborhood.ranking(from);
    }

private:
    const Topology& topology_;
    Neighbor sort_;
    /// By selector word, and `Object::index` of the NUMA node.
    std::map<std::pair<std::string, std::uint32_t>, std::optional<Queue>> queues_;
};

}  // namespace
}  // namespace locality

std::vector<Distance> abi2::nearest(const Topology& topology, Object from, Neighbor sort) {
    return locality::Turns(topology, sort).ranking(from);
}

std::vector<Distance> abi2::nearest_to_each(const Topology& topology, std::span<const Object> objects, Neighbor sort) {
    locality::Turns turns(topology, sort);
    std::vector<Distance> paths;
    for (const Object from : objects) {
        if (std::vector<Distance> ranking = turns.ranking(from); !ranking.empty()) {
            paths.push_back(std::move(ranking.front()));
        }
    }
    return paths;
}

}  // namespace topofile
