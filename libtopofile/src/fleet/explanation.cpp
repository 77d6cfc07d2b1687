#include "fleet/explanation.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace topofile::fleet {
namespace {

/// Each is kept in memory.
constexpr std::size_t most_large_groups = 16;
/// A group is diffed against so many bases at most.
constexpr std::size_t most_tried = 3;

enum class Resemblance : std::uint8_t {
    same_kind,
    /// Far less of something: a smaller kind of node, or a grave fault.
    far_less,
    /// Another product, or far more of something, which no fault explains.
    other_kind,
};

/// The starkest way in which a node is unlike another.
struct Contrast {
    Resemblance resemblance = Resemblance::same_kind;
    /// `GPU`, `core` or `memory` with both amounts; or a product, without.
    std::string_view subject;
    std::uint64_t own = 0;
    std::uint64_t other = 0;
};

Contrast contrast_of(const Node& node, const Node& base) {
    const Profile::Totals& own = node.profile->totals;
    const Profile::Totals& other = base.profile->totals;
    Contrast contrast;
    const auto compare = [&](std::string_view subject, bool known, std::uint64_t amount, std::uint64_t base_amount) {
        const auto [less, more] = std::minmax(amount, base_amount);
        const Resemblance found = amount == more ? Resemblance::other_kind : Resemblance::far_less;
        if (known && less < more && more - less >= (less + 1) / 2 && found > contrast.resemblance) {
            contrast = {.resemblance = found, .subject = subject, .own = amount, .other = base_amount};
        }
    };
    compare("GPU", own.functions > 0 && other.functions > 0, own.gpus, other.gpus);
    compare("core", own.cores > 0 && other.cores > 0, own.cores, other.cores);
    compare("memory", total_of(node.memory) > 0 && total_of(base.memory) > 0, total_of(node.memory),
            total_of(base.memory));
    const auto disagree = [](std::uint64_t a, std::uint64_t b) { return a != 0 && b != 0 && a != b; };
    // Tools spell models differently.
    if (node.profile->source == base.profile->source && contrast.resemblance != Resemblance::other_kind) {
        if (disagree(own.gpu_model, other.gpu_model)) {
            return {.resemblance = Resemblance::other_kind, .subject = "GPU"};
        }
        if (disagree(own.processor_model, other.processor_model)) {
            return {.resemblance = Resemblance::other_kind, .subject = "processor"};
        }
    }
    return contrast;
}

Resemblance resemblance_of(const Node& node, const Node& base) { return contrast_of(node, base).resemblance; }

/// Goes before the name of the other group.
std::string in_words(const Contrast& contrast) {
    if (contrast.own == contrast.other) {
        return fmt::format("it has another model of {} than", contrast.subject);
    }
    return contrast.subject == "memory"
               ? fmt::format("it has {} of memory, against {} in", format_bytes(contrast.own),
                             format_bytes(contrast.other))
               : fmt::format("it has {}, against {} in", count_of(contrast.own, contrast.subject), contrast.other);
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
    /// Loaded only if a group is diffed against it.
    std::optional<Topology> topology;
};

std::vector<Base> choose_bases(const std::vector<Group>& groups) {
    std::size_t largest = 0;
    for (const Group& group : groups) {
        largest = std::max(largest, group.nodes.size());
    }
    std::vector<Base> bases;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        const Group& group = groups[index];
        const auto is_other_kind = [&](const Base& earlier) {
            return !earlier.is_reference || stands_apart(group, groups[earlier.group]);
        };
        // With golden files, nothing else is a yardstick.
        if (is_golden(groups.front()) && !is_golden(group)) {
            break;
        }
        const bool is_reference = is_golden(group) || std::ranges::all_of(bases, is_other_kind);
        const bool large = group.nodes.size() >= 2 &&
                           (group.nodes.size() * 20 >= largest ||
                            resemblance_of(*group.sample, *groups.front().sample) != Resemblance::same_kind);
        if (is_reference || (large && bases.size() < most_large_groups)) {
            bases.push_back({.group = index, .is_reference = is_reference});
        }
    }
    return bases;
}

/// The bases that a group may be explained against: those of its own kind, if there are any.
std::vector<Base*> bases_for(std::size_t index, const std::vector<Group>& groups, std::vector<Base>& bases) {
    const Group& group = groups[index];
    std::vector<Base*> all;
    std::vector<Base*> alike;
    for (Base& base : bases) {
        const Group& other = groups[base.group];
        if (base.group == index && base.is_reference) {
            return {};
        }
        if (base.group < index && (base.is_reference || other.nodes.size() > group.nodes.size())) {
            all.push_back(&base);
            if (resemblance_of(*group.sample, *other.sample) == Resemblance::same_kind) {
                alike.push_back(&base);
            }
        }
    }
    return alike.empty() ? all : alike;
}

/// An odd group is a detour for the reader, worth taking only if it saves more than one line.
std::size_t cost_of(std::size_t changes, const Base& base) { return 2 * changes + (base.is_reference ? 0 : 3); }

/// Keeps those whose bearings promise the shortest explanation, and among them a reference.
void keep_likeliest(std::vector<Base*>& candidates, const Node& node, const std::vector<Group>& groups,
                    const Bearings& bearings) {
    if (candidates.size() <= most_tried) {
        return;
    }
    auto ranked = mapped(candidates, [&](Base* base) {
        const Node& sample = *groups[base->group].sample;
        const std::size_t gap = gap_between(*bearings.of(node), *bearings.of(sample));
        const bool same_memory = MemoryTolerance().allows(total_of(sample.memory), total_of(node.memory));
        return std::pair(cost_of(gap + (same_memory ? 0 : 1), *base), base);
    });
    std::ranges::sort(ranked);
    const auto reference = std::ranges::find_if(ranked, [](const auto& entry) { return entry.second->is_reference; });
    if (reference != ranked.end()) {
        std::rotate(ranked.begin(), reference, reference + 1);
    }
    candidates = mapped(std::span(ranked).first(most_tried), &std::pair<std::size_t, Base*>::second);
    std::ranges::sort(candidates);
}

/// True if the node is unlike an odd base in something that is right by the reference. It then lacks one of the base's
/// faults, and must not be blamed for it.
bool is_rid_of_a_fault(std::span<const Change> back_to_base, std::span<const Change> from_reference) {
    return std::ranges::any_of(back_to_base, [&](const Change& back) {
        return back.kind != ChangeKind::added && std::ranges::none_of(from_reference, [&](const Change& own) {
                   return own.attribute == back.attribute &&
                          (own.new_object == back.object ||
                           std::ranges::count(own.related, back.object, &Related::new_object) > 0);
               });
    });
}

Explanation shortest_for(const Node& node, const Topology& topology, const std::vector<Base*>& bases,
                         const std::vector<Group>& groups, const DiffOptions& rules) {
    struct Way {
        const Base* base = nullptr;
        std::vector<Change> changes;
    };
    std::vector<Way> ways = mapped(bases, [&](const Base* base) {
        return Way{base, real_changes(*base->topology, topology, rules)};
    });
    std::ranges::stable_sort(
        ways, {}, [](const Way& way) { return way.changes.empty() ? 0 : cost_of(way.changes.size(), *way.base); });
    const auto direct = std::ranges::find_if(ways, [](const Way& way) { return way.base->is_reference; });
    const auto is_fair = [&](const Way& detour) {
        const Node& sample = *groups[detour.base->group].sample;
        return direct == ways.end() ||
               !is_rid_of_a_fault(changes_back(node, topology, sample, *detour.base->topology, rules), direct->changes);
    };
    Way& best = *std::find_if(ways.begin(), direct, is_fair);
    return {.against = best.base->group, .changes = std::move(best.changes)};
}

/// A reference is set against the earlier one that it is most like.
Explanation reason_for(std::size_t index, const std::vector<Group>& groups, const std::vector<Base>& bases) {
    Explanation explanation{.reason =
                                std::string(is_golden(groups[index]) ? matches_golden : "it is the largest group")};
    Resemblance nearest = Resemblance::other_kind;
    for (const Base& base : is_golden(groups[index]) ? std::span<const Base>() : bases) {
        if (base.group >= index || !base.is_reference) {
            continue;
        }
        const Contrast contrast = contrast_of(*groups[index].sample, *groups[base.group].sample);
        if (!explanation.unlike || contrast.resemblance < nearest) {
            nearest = contrast.resemblance;
            explanation = {.reason = in_words(contrast), .unlike = base.group};
        }
    }
    return explanation;
}

}  // namespace

std::vector<Explanation> explain(const std::vector<Group>& groups, NodeList& all, const DiffOptions& rules,
                                 Bearings& bearings, Workers& workers) {
    std::vector<Base> bases = choose_bases(groups);
    if (groups.size() == 1) {
        return {reason_for(0, groups, bases)};
    }
    const Nodes samples = mapped(groups, &Group::sample);
    all.keep_at_hand(samples);
    if (bases.size() >= Bearings::fewest_worth_it) {
        bearings.take(samples);
    }
    std::vector<std::vector<Base*>> tried(groups.size());
    for (std::size_t index = 0; index < groups.size(); ++index) {
        tried[index] = bases_for(index, groups, bases);
        if (bases.size() >= Bearings::fewest_worth_it) {
            keep_likeliest(tried[index], *groups[index].sample, groups, bearings);
        }
        for (Base* const base : tried[index]) {
            base->topology = base->topology ? base->topology : all.open(*groups[base->group].sample);
        }
    }
    std::vector<Explanation> explanations(groups.size());
    workers.for_each(groups.size(), [&](std::size_t index) {
        if (tried[index].empty()) {
            explanations[index] = reason_for(index, groups, bases);
            return;
        }
        const Node& sample = *groups[index].sample;
        explanations[index] = shortest_for(sample, all.open(sample), tried[index], groups, rules);
    });
    return explanations;
}

}  // namespace topofile::fleet
