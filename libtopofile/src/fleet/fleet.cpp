#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <numeric>
#include <set>
#include <topofile/fleet.hpp>
#include <tuple>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "fleet/change_tally.hpp"
#include "fleet/finding_tally.hpp"
#include "fleet/host_list.hpp"
#include "fleet/host_names.hpp"
#include "fleet/roles.hpp"

namespace topofile {
namespace fleet {
namespace {

std::string hardware_of(const Node& node) {
    const Profile::Totals& totals = node.profile->totals;
    std::vector<std::string> parts{totals.cores > 0 ? count_of(totals.cores, "core")
                                                    : count_of(totals.threads, "thread")};
    if (const std::uint64_t bytes = total_of(node.memory); bytes > 0) {
        parts.push_back(format_bytes(bytes));
    }
    for (const auto& [count, noun] : {std::pair(totals.gpus, "GPU"), std::pair(totals.nics, "NIC")}) {
        if (count > 0) {
            parts.push_back(count_of(count, noun));
        }
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

NodeGroup group_for(const Node& sample, std::vector<Change> changes) {
    NodeGroup group{.hardware = hardware_of(sample),
                    .golden = sample.golden != nullptr ? sample.golden->name : "",
                    .changes = std::move(changes)};
    for (const Change& change : group.changes) {
        group.severity = std::max(group.severity, std::optional(change.severity));
    }
    return group;
}

/// A node that saw less than its group's sample, or more, matches it only as far as both saw.
std::vector<Change> blind_spots_of(const Group& group, NodeList& all) {
    std::map<std::uint64_t, Nodes> by_sight;
    for (const Node* node : group.nodes) {
        if (node->profile->sight != group.sample->profile->sight) {
            by_sight[node->profile->sight].push_back(node);
        }
    }
    std::vector<Change> notes;
    for (const auto& [sight, nodes] : by_sight) {
        all.keep_at_hand({group.sample, nodes.front()});
        for (Change& note : diff(all.open(*group.sample), all.open(*nodes.front())).not_compared) {
            if (note.severity == Severity::warning) {
                note.object = note.new_object = fold_hosts(mapped(nodes, &Node::host));
                notes.push_back(std::move(note));
            }
        }
    }
    std::ranges::sort(notes, {}, &Change::object);
    return notes;
}

/// A slip in a host list must not lift the roles without a word.
void note_lack_of_role(const Group& group, const Sorting& sorting, std::vector<Change>& notes) {
    if (sorting.without_hosts.contains(group.sample)) {
        const Golden& golden = *group.sample->golden;
        const std::string what = fmt::format("the host list of {} names none of these nodes", golden.name);
        notes.push_back({.severity = Severity::info,
                         .object = golden.hosts,
                         .new_object = golden.hosts,
                         .message = what,
                         .brief = what});
    }
    Nodes nodes = group.nodes;
    std::erase_if(nodes, [&](const Node* node) { return !sorting.without_role.contains(node); });
    if (!nodes.empty()) {
        const std::string hosts = fold_hosts(mapped(nodes, &Node::host));
        const std::string what = "on no host list of --golden, so any of the golden files will do";
        notes.push_back(
            {.severity = Severity::info, .object = hosts, .new_object = hosts, .message = what, .brief = what});
    }
}

/// What the release that made a reference, or some of its nodes, did not know to record.
std::vector<std::string> never_looked_for(const Sorting& sorting, NodeList& all) {
    std::map<std::pair<const Node*, std::uint64_t>, const Node*> samples;
    for (std::size_t group = 0; group < sorting.groups.size(); ++group) {
        const Node* const reference = sorting.groups[reference_of(sorting, group)].sample;
        for (const Node* node : sorting.groups[group].nodes) {
            if (node->profile->reader_version != reference->profile->reader_version) {
                samples.try_emplace({reference, node->profile->sight}, node);
            }
        }
    }
    std::set<std::string> names;
    for (const auto& [key, node] : samples) {
        all.keep_at_hand({key.first, node});
        const std::vector<std::string> unseen = diff(all.open(*key.first), all.open(*node)).never_looked_for;
        names.insert(unseen.begin(), unseen.end());
    }
    return {names.begin(), names.end()};
}

std::vector<NodeGroup> groups_from(Sorting sorting, NodeList& all) {
    const std::vector<Group>& groups = sorting.groups;
    std::vector<Explanation>& explanations = sorting.explanations;
    std::vector<std::size_t> order(groups.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order, [&](std::size_t index) { return !explanations[index].against; });

    std::vector<NodeGroup> result;
    std::vector<std::size_t> group_of(groups.size());
    for (const std::size_t index : order) {
        auto& [against, changes, reason, unlike, of_other_role] = explanations[index];
        if (against && changes.empty()) {
            // What had set it apart is memory that the rules ignore, or no loss.
            group_of[index] = group_of[*against];
        } else {
            group_of[index] = result.size();
            NodeGroup& group = result.emplace_back(group_for(*groups[index].sample, std::move(changes)));
            group.reason = unlike ? fmt::format("{} group {}", reason, group_of[*unlike] + 1) : reason;
            if (against) {
                group.against = group_of[*against];
                group.severity = std::max(group.severity, result[*group.against].severity);
            }
        }
        std::ranges::move(blind_spots_of(groups[index], all), std::back_inserter(result[group_of[index]].not_compared));
        note_lack_of_role(groups[index], sorting, result[group_of[index]].not_compared);
        for (const Node* node : groups[index].nodes) {
            result[group_of[index]].nodes.push_back({.file = file_name(node->file), .host = node->host});
        }
    }
    for (NodeGroup& group : result) {
        std::ranges::sort(group.nodes, {}, [](const FleetNode& node) { return std::tie(node.file, node.host); });
        for (Change& change : group.changes) {
            // The serial number is that of one node's part.
            change.location.serial = group.nodes.size() == 1 ? change.location.serial : "";
        }
    }
    return result;
}

}  // namespace
}  // namespace fleet

Fleet abi2::group_fleet(const std::vector<std::string>& paths, const FleetOptions& options) {
    fleet::check_rules(options.rules);
    const std::vector<std::string> expected = fleet::expected_hosts(options);
    const fleet::Roles roles = fleet::roles_of(options.goldens);
    fleet::FindingTally findings(options);
    fleet::NodeList::Observer judge;
    if (options.check || !options.checks.specs.empty()) {
        judge = [&](const Topology& topology) { return findings.judge(topology); };
    }

    fleet::Workers workers(options.threads);
    fleet::NodeList all(paths, options, workers, judge);
    workers.progress = options.diff_progress;
    Fleet result;
    fleet::name_hosts(all, expected, options.names_from_files, result);
    if (judge) {
        std::move(findings).finish(all, result);
    }
    fleet::Sorting sorting = fleet::sort_nodes(all, roles, options.rules, workers);
    result.changes = fleet::tally_changes(sorting, all, options.rules, workers);
    result.never_looked_for = fleet::never_looked_for(sorting, all);
    result.groups = fleet::groups_from(std::move(sorting), all);
    return result;
}

bool Fleet::fails(Severity level) const {
    const auto is_grave = [&](const FleetFinding& each) { return each.finding.severity >= level; };
    return !unreadable.empty() || !missing.empty() || (findings && std::ranges::any_of(*findings, is_grave)) ||
           std::ranges::any_of(groups, [&](const NodeGroup& group) { return group.severity >= level; });
}

std::string Fleet::odd_hosts(Severity level) const {
    std::vector<std::string> hosts = missing;
    for (const NodeGroup& group : groups) {
        if (group.severity >= level) {
            std::ranges::transform(group.nodes, std::back_inserter(hosts), &FleetNode::host);
        }
    }
    for (const FleetFinding& each : findings ? std::span(*findings) : std::span<const FleetFinding>()) {
        if (each.finding.severity >= level) {
            hosts.insert(hosts.end(), each.hosts.begin(), each.hosts.end());
        }
    }
    for (const UnreadableFile& file : unreadable) {
        if (!file.node.host.empty()) {
            hosts.push_back(file.node.host);
        }
    }
    return fleet::fold_hosts(hosts);
}

}  // namespace topofile
