#include "locality/distance/lookalikes.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <tuple>

#include "model/affinity.hpp"
#include "model/selector.hpp"

namespace topofile::locality {
namespace {

template <class Key>
std::vector<Members> groups_in(std::map<Key, Members> by_key) {
    std::vector<Members> groups;
    for (auto& [key, group] : by_key) {
        std::ranges::sort(group);
        groups.push_back(std::move(group));
    }
    return groups;
}

}  // namespace

Lookalikes::Lookalikes(const Topology& topology, const GpuLinks& links, std::span<const Object> objects,
                       std::vector<std::size_t> traits)
    : objects_(objects), traits_(std::move(traits)) {
    std::map<std::pair<std::size_t, std::optional<double>>, Members> on_switches;
    for (std::size_t place = 0; place < objects.size(); ++place) {
        places_.emplace(objects[place].index(), place);
        if (const auto bundle = links.to_switches(objects[place])) {
            on_switches[{traits_[place], bundle->bytes_per_s}].push_back(place);
        }
    }
    switched_ = groups_in(std::move(on_switches));
    group_anywhere(topology, links);
}

void Lookalikes::group_anywhere(const Topology& topology, const GpuLinks& links) {
    std::set<std::uint32_t> with_own_figures;
    for (const Object access : topology.all(Kind::access)) {
        if (const auto initiator = follow(access, attr::from)) {
            with_own_figures.insert(initiator->index());
        }
    }
    std::map<std::tuple<std::size_t, Ascent, std::string, std::string>, std::size_t> known;
    for (std::size_t place = 0; place < objects_.size(); ++place) {
        const Object object = objects_[place];
        const std::vector<Object> nodes = home_nodes(object);
        const bool has_shortcut = links.reaches_cpus(object) || lies_on_cards(object);
        std::size_t group = anywhere_.size();
        if (object.kind() == Kind::pci && !has_shortcut && !with_own_figures.contains(object.index())) {
            const std::tuple key(traits_[place], ascent_of(object, std::nullopt), node_numbers(nodes).to_string(),
                                 near_cpus(object).to_string());
            group = known.try_emplace(key, group).first->second;
        }
        if (group == anywhere_.size()) {
            anywhere_.emplace_back();
            homes_.push_back(nodes.size() == 1 && !has_shortcut ? std::optional(nodes.front()) : std::nullopt);
        }
        anywhere_[group].push_back(place);
    }
}

std::optional<std::size_t> Lookalikes::place_of(Object object) const {
    const auto found = places_.find(object.index());
    return found == places_.end() ? std::nullopt : std::optional(found->second);
}

const std::vector<Members>& Lookalikes::below(Object top) {
    const auto [entry, is_new] = below_.try_emplace(top.index());
    if (is_new) {
        std::map<std::pair<std::size_t, Ascent>, Members> groups;
        const auto end = places_.upper_bound(top.index() + static_cast<std::uint32_t>(top.descendants().size()));
        for (auto inside = places_.lower_bound(top.index()); inside != end; ++inside) {
            groups[{traits_[inside->second], ascent_of(objects_[inside->second], top)}].push_back(inside->second);
        }
        entry->second = groups_in(std::move(groups));
    }
    return entry->second;
}

const std::vector<std::size_t>& Lookalikes::near(Object node) {
    const auto [entry, is_new] = near_.try_emplace(node.index());
    for (std::size_t group = 0; is_new && group < homes_.size(); ++group) {
        if (!homes_[group] || !are_remote(node, *homes_[group])) {
            entry->second.push_back(group);
        }
    }
    return entry->second;
}

std::size_t Takers::of(std::size_t member) const {
    const auto found = counts_.find(member);
    return found == counts_.end() ? 0 : found->second;
}

std::optional<std::size_t> Takers::least_taken(const Members& group,
                                               const std::function<bool(std::size_t)>& passed_over) {
    Cursor& cursor = cursors_[&group];
    while (of(group[cursor.position]) > cursor.fewest) {
        if (++cursor.position == group.size()) {
            cursor = {.fewest = cursor.fewest + 1};
        }
    }
    for (const std::size_t member : std::span(group).subspan(cursor.position)) {
        if (of(member) == cursor.fewest && !passed_over(member)) {
            return member;
        }
    }
    std::optional<std::size_t> least;
    for (const std::size_t member : group) {
        if (!passed_over(member) && (!least || of(member) < of(*least))) {
            least = member;
        }
    }
    return least;
}

}  // namespace topofile::locality
