#include "fleet/roles.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <map>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "fleet/host_list.hpp"
#include "fleet/host_names.hpp"

namespace topofile::fleet {
namespace {

/// The nodes, by the golden files that they are held against.
std::map<Nodes, Nodes> casts_of(const NodeList& all, const Roles& roles,
                                std::unordered_set<const Node*>& without_role) {
    Nodes every;
    Nodes without_list;
    for (const Node& golden : std::span(all.nodes).first(roles.size())) {
        every.push_back(&golden);
        if (golden.golden->hosts.empty()) {
            without_list.push_back(&golden);
        }
    }
    std::map<Nodes, Nodes> casts;
    for (const Node& node : std::span(all.nodes).subspan(roles.size())) {
        const std::string key = host_key(node.host);
        Nodes own;
        for (std::size_t role = 0; role < roles.size(); ++role) {
            if (roles[role].contains(key)) {
                own.push_back(every[role]);
            }
        }
        if (own.empty() && without_list.empty() && every.size() > 1) {
            without_role.insert(&node);
        }
        casts[!own.empty() ? own : !without_list.empty() ? without_list : every].push_back(&node);
    }
    return casts;
}

std::size_t errors_in(const std::vector<Change>& changes) {
    return std::ranges::count(changes, Severity::error, &Change::severity);
}

/// A node that was racked or named wrongly differs in much, and what the reader needs to know is what it is instead.
void name_other_role(const Group& group, Explanation& explanation, const NodeList& all, std::size_t goldens,
                     const DiffOptions& rules) {
    constexpr std::size_t fewest_errors = 4;
    const std::size_t own = errors_in(explanation.changes);
    if (own < fewest_errors) {
        return;
    }
    const Topology topology = all.open(*group.sample);
    std::size_t least = own / 2;
    const Golden* likeliest = nullptr;
    for (std::size_t other = 0; other < goldens; ++other) {
        const Golden& golden = *all.nodes[other].golden;
        if (other == explanation.against) {
            continue;
        }
        if (const std::size_t errors = errors_in(real_changes(golden.topology, topology, rules)); errors < least) {
            least = errors;
            likeliest = &golden;
        }
    }
    if (likeliest != nullptr) {
        const std::string& due = all.nodes[*explanation.against].golden->name;
        const std::string what = least == 0 ? fmt::format("has the hardware of {}, not of {}", likeliest->name, due)
                                            : fmt::format("is more like {} than {}", likeliest->name, due);
        explanation.changes.insert(explanation.changes.begin(),
                                   {.object = "machine", .new_object = "machine", .message = what, .brief = what});
        explanation.of_other_role = true;
    }
}

}  // namespace

Roles roles_of(const std::vector<Golden>& goldens) {
    return mapped(goldens, [](const Golden& golden) {
        const std::vector<std::string> keys = mapped(expand_hosts(golden.hosts), host_key);
        return std::unordered_set<std::string>(keys.begin(), keys.end());
    });
}

Sorting sort_nodes(NodeList& all, const Roles& roles, const DiffOptions& rules, Workers& workers) {
    Sorting sorting;
    for (const Node& golden : std::span(all.nodes).first(roles.size())) {
        sorting.groups.push_back({.sample = &golden});
        sorting.explanations.push_back({.reason = std::string(matches_golden)});
        if (!golden.golden->hosts.empty()) {
            sorting.without_hosts.insert(&golden);
        }
    }
    std::vector<std::pair<Group, Explanation>> others;
    for (const auto& [goldens, nodes] : casts_of(all, roles, sorting.without_role)) {
        if (!sorting.without_role.contains(nodes.front())) {
            std::ranges::for_each(goldens, [&](const Node* golden) { sorting.without_hosts.erase(golden); });
        }
        Nodes cast = goldens;
        cast.insert(cast.end(), nodes.begin(), nodes.end());
        Bearings bearings(all, rules, workers);
        std::vector<Group> groups = form_groups(cast, all, rules, bearings, workers);
        std::vector<Explanation> explanations = explain(groups, all, rules, bearings, workers);
        if (goldens.empty()) {
            return {std::move(groups), std::move(explanations)};
        }
        // The golden files come first, both among the groups and among all nodes.
        const auto place_of = [&](std::size_t group) -> std::size_t { return groups[group].sample - all.nodes.data(); };
        for (std::size_t index = 0; index < groups.size(); ++index) {
            if (index < goldens.size()) {
                std::ranges::copy(groups[index].nodes, std::back_inserter(sorting.groups[place_of(index)].nodes));
            } else {
                explanations[index].against = place_of(*explanations[index].against);
                others.emplace_back(std::move(groups[index]), std::move(explanations[index]));
            }
        }
    }
    if (roles.size() > 1) {
        workers.for_each(others.size(), [&](std::size_t index) {
            name_other_role(others[index].first, others[index].second, all, roles.size(), rules);
        });
    }
    std::ranges::stable_sort(others, std::greater(), [](const auto& each) { return each.first.nodes.size(); });
    for (auto& [group, explanation] : others) {
        sorting.groups.push_back(std::move(group));
        sorting.explanations.push_back(std::move(explanation));
    }
    return sorting;
}

}  // namespace topofile::fleet
