#include <algorithm>
#include <fmt/format.h>
#include <numeric>
#include <topofile/fleet.hpp>
#include <tuple>

#include "base/text.hpp"
#include "base/units.hpp"
#include "diff/fleet/explanation.hpp"
#include "diff/fleet/host_list.hpp"
#include "diff/fleet/host_names.hpp"
#include "model/builder.hpp"

namespace topofile {
namespace fleet {
namespace {

/// Throws now what the first diff would throw after all files are read, or never.
void check_rules(const DiffOptions& rules) {
    Problems problems("");
    const Topology nothing = Builder().build(problems);
    std::ignore = diff(nothing, nothing, rules);
}

[[noreturn]] void fail_for_lack_of_nodes(const std::vector<std::string>& paths, const std::vector<Failure>& failures) {
    if (failures.empty()) {
        throw Error(ErrorCode::io, {paths.size() == 1 ? paths.front() : ""}, "no node files found");
    }
    const std::string& first = failures.front().message;
    throw Error(ErrorCode::io, failures.size() == 1
                                   ? first
                                   : fmt::format("none of the {} files could be read: {}", failures.size(), first));
}

std::string hardware_of(const Member& member) {
    const Census& census = member.shape->sketch.census;
    std::vector<std::string> parts{census.cores > 0 ? count_of(census.cores, "core")
                                                    : count_of(census.threads, "thread")};
    if (const std::uint64_t bytes = total_of(member.memory); bytes > 0) {
        parts.push_back(format_bytes(bytes));
    }
    for (const auto& [count, noun] : {std::pair(census.gpus, "GPU"), std::pair(census.nics, "NIC")}) {
        if (count > 0) {
            parts.push_back(count_of(count, noun));
        }
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

NodeGroup group_for(const Member& spokesman, std::vector<Change> changes) {
    NodeGroup group{.hardware = hardware_of(spokesman),
                    .golden = spokesman.golden != nullptr ? spokesman.golden->name : "",
                    .changes = std::move(changes)};
    for (const Change& change : group.changes) {
        group.severity = std::max(group.severity, std::optional(change.severity));
    }
    return group;
}

std::vector<NodeGroup> groups_from(const std::vector<Cohort>& cohorts, std::vector<Explanation> explanations) {
    std::vector<std::size_t> order(cohorts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order, [&](std::size_t index) { return !explanations[index].against; });

    std::vector<NodeGroup> groups;
    std::vector<std::size_t> group_of(cohorts.size());
    for (const std::size_t index : order) {
        auto& [against, changes] = explanations[index];
        if (against && changes.empty()) {
            // Only memory that the rules ignore had set it apart.
            group_of[index] = group_of[*against];
        } else {
            group_of[index] = groups.size();
            NodeGroup& group = groups.emplace_back(group_for(*cohorts[index].spokesman, std::move(changes)));
            if (against) {
                group.against = group_of[*against];
                group.severity = std::max(group.severity, groups[*group.against].severity);
            }
        }
        for (const Member* node : cohorts[index].nodes) {
            groups[group_of[index]].nodes.push_back({.file = file_name(node->file), .host = node->host});
        }
    }
    for (NodeGroup& group : groups) {
        std::ranges::sort(group.nodes, {}, [](const FleetNode& node) { return std::tie(node.file, node.host); });
    }
    return groups;
}

}  // namespace
}  // namespace fleet

Fleet group_fleet(const std::vector<std::string>& paths, const FleetOptions& options) {
    fleet::check_rules(options.rules);
    std::vector<std::string> expected;
    for (const std::string& list : options.expect) {
        std::ranges::move(fleet::expand_hosts(list), std::back_inserter(expected));
    }

    fleet::Workers workers(options.threads);
    fleet::Roster roster(paths, options, workers);
    if (roster.members.size() == options.goldens.size()) {
        fleet::fail_for_lack_of_nodes(paths, roster.failures);
    }
    Fleet result;
    fleet::name_hosts(roster, expected, options.names_from_files, result);
    const std::vector<fleet::Cohort> cohorts = fleet::form_cohorts(roster, options.rules, workers);
    result.groups = fleet::groups_from(cohorts, fleet::explain(cohorts, roster, options.rules, workers));
    return result;
}

bool Fleet::fails(Severity level) const {
    return !unreadable.empty() || !missing.empty() ||
           std::ranges::any_of(groups, [&](const NodeGroup& group) { return group.severity >= level; });
}

std::string Fleet::odd_hosts(Severity level) const {
    std::vector<std::string> hosts = missing;
    for (const NodeGroup& group : groups) {
        if (group.severity >= level) {
            std::ranges::transform(group.nodes, std::back_inserter(hosts), &FleetNode::host);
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
