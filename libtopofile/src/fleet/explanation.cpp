#include "fleet/explanation.hpp"

#include <algorithm>

#include "base/lists.hpp"

namespace topofile::fleet {
namespace {

/// Each group is diffed against these, so their number is bounded.
constexpr std::size_t most_large_groups = 16;

enum class Resemblance : std::uint8_t {
    same_kind,
    /// Far less of something: a smaller kind of node, or a grave fault.
    far_less,
    /// Another product, or far more of something, which no fault explains.
    other_kind,
};

Resemblance resemblance_of(const Node& node, const Node& base) {
    const Profile& own = *node.profile;
    const Profile& other = *base.profile;
    const auto agree = [](std::uint64_t a, std::uint64_t b) { return a == 0 || b == 0 || a == b; };
    // Tools spell models differently.
    if (own.source == other.source && !std::ranges::equal(own.totals.products, other.totals.products, agree)) {
        return Resemblance::other_kind;
    }
    Resemblance resemblance = Resemblance::same_kind;
    const auto compare = [&](bool known, std::uint64_t amount, std::uint64_t base_amount) {
        const auto [less, more] = std::minmax(amount, base_amount);
        if (known && less < more && more - less >= (less + 1) / 2) {
            resemblance = std::max(resemblance, amount == more ? Resemblance::other_kind : Resemblance::far_less);
        }
    };
    compare(own.totals.cores > 0 && other.totals.cores > 0, own.totals.cores, other.totals.cores);
    compare(own.totals.functions > 0 && other.totals.functions > 0, own.totals.gpus, other.totals.gpus);
    compare(total_of(node.memory) > 0 && total_of(base.memory) > 0, total_of(node.memory), total_of(base.memory));
    return resemblance;
}

bool is_golden(const Group& group) { return group.sample->golden != nullptr; }

/// True if the group is better taken for a kind of node of its own than for faulty nodes of the base's kind.
bool stands_apart(const Group& group, const Group& base) {
    const std::size_t size = group.nodes.size();
    const Resemblance resemblance = resemblance_of(*group.sample, *base.sample);
    return size >= 3 && (resemblance == Resemblance::other_kind ||
                         (resemblance == Resemblance::far_less && size * 10 >= base.nodes.size()));
}

/// A group that others are explained against.
struct Base {
    std::size_t group = 0;
    /// A golden file, or the largest group of a kind of node; as opposed to an odd one that is large for its kind.
    bool is_reference = false;
    Topology topology;
};

std::vector<Base> choose_bases(const std::vector<Group>& groups, const NodeList& all) {
    std::size_t largest = 0;
    for (const Group& group : groups) {
        largest = std::max(largest, group.nodes.size());
    }
    std::vector<Base> bases;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        const Group& group = groups[index];
        const bool is_reference = is_golden(group) || std::ranges::all_of(bases, [&](const Base& earlier) {
                                      return !earlier.is_reference || stands_apart(group, groups[earlier.group]);
                                  });
        const bool large = group.nodes.size() >= 2 &&
                           (group.nodes.size() * 20 >= largest ||
                            resemblance_of(*group.sample, *groups.front().sample) != Resemblance::same_kind);
        if (is_reference || (large && bases.size() < most_large_groups)) {
            bases.push_back({.group = index, .is_reference = is_reference, .topology = all.open(*group.sample)});
        }
    }
    return bases;
}

/// The bases that a group may be explained against: those of its own kind, if there are any.
std::vector<const Base*> bases_for(std::size_t index, const std::vector<Group>& groups,
                                   const std::vector<Base>& bases) {
    const Group& group = groups[index];
    const auto own = std::ranges::find(bases, index, &Base::group);
    const bool is_reference = own != bases.end() && own->is_reference;
    std::vector<const Base*> all;
    std::vector<const Base*> alike;
    for (const Base& base : bases) {
        const Group& other = groups[base.group];
        // With golden files, a kind that matches none of them is odd too.
        const bool fits = is_reference
                              ? is_golden(other) && !is_golden(group)
                              : base.group < index && (base.is_reference || other.nodes.size() > group.nodes.size());
        if (fits) {
            all.push_back(&base);
        }
        if (fits && resemblance_of(*group.sample, *other.sample) == Resemblance::same_kind) {
            alike.push_back(&base);
        }
    }
    return alike.empty() ? all : alike;
}

}  // namespace

std::vector<Explanation> explain(const std::vector<Group>& groups, NodeList& all, const DiffOptions& rules,
                                 Workers& workers) {
    std::vector<Explanation> explanations(groups.size());
    if (groups.size() == 1) {
        return explanations;
    }
    all.keep_at_hand(mapped(groups, &Group::sample));
    const std::vector<Base> bases = choose_bases(groups, all);

    workers.for_each(groups.size(), [&](std::size_t index) {
        const Topology topology = all.open(*groups[index].sample);
        std::size_t least_cost = SIZE_MAX;
        for (const Base* base : bases_for(index, groups, bases)) {
            std::vector<Change> changes = real_changes(base->topology, topology, rules);
            // An odd group is a detour for the reader, worth taking only if it saves more than one line.
            const std::size_t cost = changes.empty() ? 0 : 2 * changes.size() + (base->is_reference ? 0 : 3);
            if (cost < least_cost) {
                least_cost = cost;
                explanations[index] = {.against = base->group, .changes = std::move(changes)};
            }
        }
    });
    return explanations;
}

}  // namespace topofile::fleet
