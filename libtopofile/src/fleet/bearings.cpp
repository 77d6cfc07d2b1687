#include "fleet/bearings.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace topofile::fleet {
namespace {

/// Leaves out what goes by the node's own bus and CPU numbers, in which nodes that match may differ.
Bearing bearing_from(const std::vector<Change>& changes) {
    Bearing bearing;
    for (const Change& change : changes) {
        const bool added = change.kind == ChangeKind::added;
        const bool numbered =
            change.kind != ChangeKind::changed || change.attribute.ends_with("cpus") || change.attribute == "to";
        const std::uint64_t what = mix(mix(0, change.kind), std::string_view(change.attribute));
        const std::uint64_t value = numbered ? 0 : mix(0, change.new_value);
        bearing.changes.emplace_back(added ? what : mix(what, change.object), value);
        for (const Related& other : change.related) {
            bearing.changes.emplace_back(added ? what : mix(what, other.object), value);
        }
    }
    std::ranges::sort(bearing.changes);
    for (const auto& [place, value] : bearing.changes) {
        bearing.digest = mix(mix(bearing.digest, place), value);
    }
    return bearing;
}

}  // namespace

std::vector<Change> real_changes(const Topology& from, const Topology& to, const DiffOptions& rules) {
    std::vector<Change> changes = diff(from, to, rules).changes;
    std::erase_if(changes, [](const Change& change) { return change.severity == Severity::info; });
    return changes;
}

std::vector<Change> changes_back(const Node& node, const Topology& own, const Node& base, const Topology& bases,
                                 const DiffOptions& rules) {
    std::vector<Change> changes = real_changes(own, bases, rules);
    if (node.profile->sight != base.profile->sight) {
        std::erase_if(changes, [](const Change& change) { return change.kind != ChangeKind::changed; });
    }
    return changes;
}

Bearings::Bearings(const NodeList& all, DiffOptions rules, Workers& workers)
    : all_(all), rules_(std::move(rules)), workers_(workers) {
    // Nodes of one profile differ in it.
    rules_.ignore_attributes.emplace_back("memory");
}

void Bearings::take(const Nodes& nodes) {
    std::vector<std::pair<const Node*, Bearing*>> wanted;
    for (const Node* node : nodes) {
        if (const auto [entry, is_new] = known_.try_emplace(node->profile); is_new) {
            wanted.emplace_back(node, &entry->second);
        }
    }
    if (!landmark_) {
        landmark_ = all_.open(*nodes.front());
    }
    workers_.for_each(wanted.size(), [&](std::size_t index) {
        *wanted[index].second = bearing_from(real_changes(*landmark_, all_.open(*wanted[index].first), rules_));
    });
}

const Bearing* Bearings::of(const Node& node) const {
    const auto found = known_.find(node.profile);
    return found != known_.end() ? &found->second : nullptr;
}

bool conflict(const Bearing& one, const Bearing& other) {
    return std::ranges::any_of(one.changes, [&](const auto& change) {
        const auto there =
            std::ranges::equal_range(other.changes, change.first, {}, &std::pair<std::uint64_t, std::uint64_t>::first);
        return !there.empty() && !std::ranges::binary_search(there, change);
    });
}

std::size_t gap_between(const Bearing& one, const Bearing& other) {
    decltype(one.changes) only_one;
    std::ranges::set_symmetric_difference(one.changes, other.changes, std::back_inserter(only_one));
    return only_one.size();
}

}  // namespace topofile::fleet
