#include "locality/distance/neighborhood.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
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

/// Why a neighbour of this grade is passed over; empty for a good one.
std::string_view flaw_of(Grade grade) {
    switch (grade) {
        case Grade::other_fabric:
            return "it is not on the machine's main fabric";
        case Grade::driverless:
            return "the OS shows no device for it";
        case Grade::slow:
            return "it is slow beside the machine's other NICs";
        case Grade::down:
            return "its ports are down";
        case Grade::no_memory:
            return "it has no memory";
        default:
            return {};
    }
}

/// The grade of each. Fast and slow are relative to the fastest of them.
std::vector<Grade> grade_nics(std::span<const Object> nics) {
    const bool shows_os_devices = std::ranges::any_of(nics, has_os_device);
    std::vector<Grade> grades;
    // A link that trained badly does not turn a fabric card into a management port, so its full speed counts.
    std::vector<std::optional<double>> speeds;
    double fastest = 0;
    for (const Object nic : nics) {
        const bool down = working_ports(nic).empty() && !ports_of(nic).empty();
        const bool driverless = shows_os_devices && !has_os_device(nic);
        grades.push_back(down ? Grade::down : driverless ? Grade::driverless : Grade::fast);
        speeds.push_back(narrower(wire_bytes_per_s(nic), link_of(nic).full_bytes_per_s()));
        fastest = std::max(fastest, down ? 0 : speeds.back().value_or(0));
    }
    std::vector<Fabric> fabrics(nics.size(), Fabric::none);
    for (std::size_t index = 0; index < nics.size(); ++index) {
        if (grades[index] != Grade::down && speeds[index] && *speeds[index] * slow_factor < fastest) {
            grades[index] = Grade::slow;
        } else if (grades[index] == Grade::fast) {
            fabrics[index] = fabric_of(nics[index]);
        }
    }
    // One InfiniBand card beside an Ethernet card with two functions is still the machine's fabric.
    const bool mostly_native =
        2 * std::ranges::count(fabrics, Fabric::native) >= std::ranges::count(fabrics, Fabric::over_ethernet);
    for (std::size_t index = 0; index < nics.size(); ++index) {
        if (fabrics[index] != Fabric::none) {
            grades[index] =
                (fabrics[index] == Fabric::native) == mostly_native ? Grade::main_fabric : Grade::other_fabric;
        }
    }
    return grades;
}

Grade grade_of_other(Object member) { return member.get(attr::memory) == 0U ? Grade::no_memory : Grade::fast; }

/// Equal for the members whose grade and wire are.
std::vector<std::size_t> traits_of(std::span<const Object> members, std::span<const Grade> grades) {
    std::map<std::pair<Grade, std::optional<double>>, std::size_t> known;
    std::vector<std::size_t> traits;
    for (std::size_t member = 0; member < members.size(); ++member) {
        const std::pair trait(grades[member], wire_bytes_per_s(members[member]));
        traits.push_back(known.try_emplace(trait, known.size()).first->second);
    }
    return traits;
}

}  // namespace

std::vector<Object> nics_as_fit_as(std::span<const Object> chosen, std::span<const Object> nics) {
    const std::vector<Grade> grades = grade_nics(nics);
    const auto example = chosen.empty() ? nics.end() : std::ranges::find(nics, chosen.front());
    std::vector<Object> alike;
    for (std::size_t nic = 0; example != nics.end() && nic < nics.size(); ++nic) {
        if (grades[nic] == grades[static_cast<std::size_t>(example - nics.begin())]) {
            alike.push_back(nics[nic]);
        }
    }
    return alike;
}

/// Lower is better.
struct Neighborhood::Candidate {
    Grade grade = Grade::fast;
    PathClass reach = PathClass::self;
    /// Latency across nodes, bandwidth negated, latency.
    std::tuple<double, double, double> figures;
    std::size_t takers = 0;
    std::size_t member = 0;
    Distance path;

    [[nodiscard]] auto cost() const { return std::tie(grade, reach, figures, takers, member); }
};

/// Finds the first of a ranking in ever wider circles, and tries only one of each group of lookalikes. A group may
/// hold members that lie in a narrower circle too. That hides nothing, as those are then better than all the others.
class Neighborhood::Search {
public:
    Search(Neighborhood& neighborhood, Object from, Takers& takers)
        : around_(neighborhood), lookalikes_(neighborhood.lookalikes_), from_(from), takers_(takers) {}

    std::optional<std::size_t> run() && {
        if (lies_on_cards(from_)) {
            for (std::size_t member = 0; member < around_.members_.size(); ++member) {
                consider(member);
            }
        } else {
            along_links();
            up_the_tree();
            through_cpus();
        }
        return best_ ? std::optional(best_->member) : std::nullopt;
    }

private:
    void along_links() {
        const GpuLinks& links = around_.router_.links();
        for (const Hop& hop : links.leaving(function_of(from_))) {
            if (const auto member = lookalikes_.place_of(hop.to)) {
                consider(*member);
                linked_.insert(*member);
            }
        }
        if (links.to_switches(function_of(from_))) {
            consider_each(lookalikes_.switched());
        }
    }

    void up_the_tree() {
        for (Object top = function_of(from_); kinds::pci_tree.contains(top.kind()) && !beats(PathClass::pix);
             top = *top.parent()) {
            consider_each(lookalikes_.below(top));
            for (const Object peer : around_.router_.links().peers_of_switch(top)) {
                consider_each(lookalikes_.below(peer));
            }
        }
    }

    void through_cpus() {
        if (beats(PathClass::node)) {
            return;
        }
        const std::vector<Object> nodes = home_nodes(function_of(from_));
        if (nodes.size() == 1 && !around_.router_.links().reaches_cpus(function_of(from_))) {
            for (const std::size_t group : lookalikes_.near(nodes.front())) {
                consider_one_of(lookalikes_.anywhere()[group]);
            }
            if (beats(PathClass::sys)) {
                return;
            }
        }
        consider_each(lookalikes_.anywhere());
    }

    /// True if no member with a path of that class, or a wider one, can be better than the best so far.
    [[nodiscard]] bool beats(PathClass reach) const {
        return best_ && best_->grade == around_.best_grade_ && best_->reach < reach;
    }

    [[nodiscard]] bool is_self(std::size_t member) const { return around_.members_[member] == function_of(from_); }

    void consider_each(const std::vector<Members>& groups) {
        for (const Members& group : groups) {
            consider_one_of(group);
        }
    }

    void consider_one_of(const Members& group) {
        const auto is_apart = [&](std::size_t member) { return is_self(member) || linked_.contains(member); };
        if (const auto member = takers_.least_taken(group, is_apart)) {
            consider(*member);
        }
    }

    void consider(std::size_t member) {
        if (!is_self(member) && (!best_ || best_->member != member)) {
            if (Candidate next = around_.candidate(member, from_, takers_); !best_ || next.cost() < best_->cost()) {
                best_ = std::move(next);
            }
        }
    }

    const Neighborhood& around_;
    Lookalikes& lookalikes_;
    Object from_;
    Takers& takers_;
    /// The members with a link of their own to `from_`, which makes them unlike their groups.
    std::set<std::size_t> linked_;
    std::optional<Candidate> best_;
};

Neighborhood::Neighborhood(const Topology& topology, Neighbor sort, std::vector<Object> members)
    : router_(topology),
      sort_(sort),
      members_(std::move(members)),
      grades_(sort == Neighbor::nic ? grade_nics(members_) : mapped(members_, grade_of_other)),
      best_grade_(grades_.empty() ? Grade::fast : std::ranges::min(grades_)),
      lookalikes_(topology, router_.links(), members_, traits_of(members_, grades_)) {}

Distance Neighborhood::path_to(std::size_t member, Object from) const {
    Distance path = router_.between(from, members_[member]);
    if (const std::string_view flaw = flaw_of(grades_[member]); !flaw.empty()) {
        path.notes.emplace(path.notes.begin(), flaw);
    }
    return path;
}

Neighborhood::Candidate Neighborhood::candidate(std::size_t member, Object from, const Takers& takers) const {
    Distance path = path_to(member, from);
    const auto wire = sort_ == Neighbor::nic ? wire_bytes_per_s(members_[member]) : std::nullopt;
    // Memory of all kinds can be local, and then only its latency tells it apart.
    const bool by_latency = sort_ == Neighbor::numa || path.path == PathClass::sys;
    const bool local_memory = sort_ == Neighbor::numa && path.path != PathClass::sys && path.path != PathClass::self;
    const PathClass reach = local_memory ? PathClass::node : path.path;
    const std::tuple figures(by_latency ? path.latency_ns : 0, -narrower(path.bytes_per_s, wire).value_or(0),
                             path.latency_ns);
    return {.grade = grades_[member],
            .reach = reach,
            .figures = figures,
            .takers = takers.of(member),
            .member = member,
            .path = std::move(path)};
}

std::vector<Distance> Neighborhood::ranking(Object from, const Takers& takers) const {
    std::vector<Candidate> ranked;
    for (std::size_t member = 0; member < members_.size(); ++member) {
        if (members_[member] != function_of(from)) {
            ranked.push_back(candidate(member, from, takers));
        }
    }
    std::ranges::sort(ranked, {}, [](const Candidate& one) { return one.cost(); });
    return mapped(ranked, [](Candidate& one) { return std::move(one.path); });
}

std::optional<std::size_t> Neighborhood::choose(Object from, Takers& takers) {
    const auto member = Search(*this, from, takers).run();
    if (!member || grades_[*member] == Grade::no_memory) {
        return std::nullopt;
    }
    if (grades_[*member] != Grade::down) {
        takers.add(*member);
    }
    return member;
}

std::optional<Object> Neighborhood::take(Object from, Takers& takers) {
    const auto member = choose(from, takers);
    return member && grades_[*member] != Grade::down ? std::optional(members_[*member]) : std::nullopt;
}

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

namespace {

/// Objects of one role, or of one kind on one NUMA node, choose their neighbours in turn, which spreads ties.
class Turns {
public:
    Turns(const Topology& topology, Neighbor sort)
        : topology_(topology), neighborhood_(topology, sort, mapped(members_of(topology, sort), std::identity())) {}

    /// The ranking that is left when those before `from` have chosen. No later one may have been asked for.
    std::vector<Distance> ranking(Object from) {
        const Turn turn = turn_of(from);
        advance(*turn.queue, turn.position);
        return neighborhood_.ranking(from, turn.queue->takers);
    }

    /// The first of that ranking.
    std::optional<Distance> choice(Object from) {
        const Turn turn = turn_of(from);
        advance(*turn.queue, turn.position + 1);
        const auto member = turn.queue->choices[turn.position];
        return member ? std::optional(neighborhood_.path_to(*member, from)) : std::nullopt;
    }

private:
    struct Queue {
        std::vector<Object> choosers;
        /// Of those that have chosen so far.
        std::vector<std::optional<std::size_t>> choices;
        Takers takers;
    };
    struct Turn {
        Queue* queue = nullptr;
        std::size_t position = 0;
    };

    Turn turn_of(Object from) {
        require_endpoint(from);
        const Object chooser = function_of(from);
        const auto role = role_selector(chooser);
        const std::string word = role ? role->substr(0, role->find(':')) : selector_word(chooser);
        const auto [turns, is_new] = turns_.try_emplace(word);
        const auto join = [&, &known = turns->second](Object object) {
            const Object home = (role ? std::nullopt : home_node(object)).value_or(topology_.machine());
            Queue& queue = queues_[{word, home.index()}];
            const auto [entry, joined] = known.try_emplace(object.index(), Turn{&queue, queue.choosers.size()});
            if (joined) {
                queue.choosers.push_back(object);
            }
            return entry->second;
        };
        if (is_new) {
            std::ranges::for_each(objects_called(topology_, word).value_or(std::span<const Object>{}), join);
        }
        return join(chooser);
    }

    void advance(Queue& queue, std::size_t choosers) {
        while (queue.choices.size() < choosers) {
            queue.choices.push_back(neighborhood_.choose(queue.choosers[queue.choices.size()], queue.takers));
        }
    }

    const Topology& topology_;
    Neighborhood neighborhood_;
    /// By selector word, and `Object::index` of the NUMA node.
    std::map<std::pair<std::string, std::uint32_t>, Queue> queues_;
    /// By selector word, and `Object::index`.
    std::map<std::string, std::map<std::uint32_t, Turn>> turns_;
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
        if (auto path = turns.choice(from)) {
            paths.push_back(std::move(*path));
        }
    }
    return paths;
}

}  // namespace topofile
