#include <algorithm>
#include <fmt/format.h>
#include <map>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "diff/match/locality.hpp"
#include "diff/report/comparison.hpp"
#include "diff/report/wording.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

namespace topofile::diffing {
namespace {

bool is_redrawn(const Match& match, Object node) {
    return std::ranges::binary_search(match.redrawn_nodes[match.side_of(node)], node.index(), {}, &Object::index);
}

std::optional<std::uint64_t> memory_of(std::span<const Object> nodes) {
    std::uint64_t total = 0;
    for (const Object node : nodes) {
        const auto bytes = node.get(attr::memory);
        if (!bytes) {
            return std::nullopt;
        }
        total += *bytes;
    }
    return total;
}

std::string layout_of(std::span<const Object> nodes) {
    const auto part = [](Object node) { return fmt::format("{} ({})", node.selector(), node.cpus().to_string()); };
    return list_of(mapped(nodes, part), 4);
}

void report_layout(Comparison& comparison) {
    const auto& nodes = comparison.match.redrawn_nodes;
    const auto all = comparison.match.all(Kind::numa);
    const Object machine = comparison.match.topology(Side::golden).machine();
    if (nodes.golden.empty() || !comparison.match.is_missed(nodes.golden.front()) ||
        !comparison.match.is_missed(nodes.other.front())) {
        return;
    }
    const bool recounted = all.golden.size() != all.other.size();
    Difference layout{
        .object = nodes.golden.size() == all.golden.size() ? machine : nodes.golden.front(),
        .cause = Cause::place,
        .attribute = AttributeId::cpus,
        .old_value = layout_of(nodes.golden),
        .new_value = layout_of(nodes.other),
        .what = recounted ? fmt::format("NUMA layout {} -> {}", all.golden.size(), count_of(all.other.size(), "node"))
                          : "NUMA layout"};
    layout.detail = fmt::format(": {} -> {}", *layout.old_value, *layout.new_value);
    layout.covers = nodes.golden;
    const Object named = layout.object;
    comparison.log.add(std::move(layout));

    const auto before = memory_of(nodes.golden);
    const auto after = memory_of(nodes.other);
    if (before && after && !comparison.rules.tolerates(*before, *after)) {
        // A node that lost all its memory hands its CPUs to a neighbour, which is one cause.
        comparison.log.add({.object = named,
                            .cause = nodes.golden.size() == nodes.other.size() ? Cause::own : Cause::place,
                            .attribute = AttributeId::memory,
                            .old_value = std::to_string(*before),
                            .new_value = std::to_string(*after),
                            .what = transition(spec_of(AttributeId::memory), *before, *after),
                            .detail = " in these nodes together"});
    }
}

void report_missed_node(Comparison& comparison, Object node) {
    Difference absence = comparison.log.absence(node);
    if (comparison.match.follows_gpu(node)) {
        absence.weight = Weight::info;
    }
    if (const auto bytes = node.get(attr::memory)) {
        absence.detail = fmt::format(" ({}{})", format_bytes(*bytes),
                                     node.cpus().empty() ? "" : ", CPUs " + node.cpus().to_string());
    }
    comparison.log.add(std::move(absence));
}

/// True if its CPUs are only those that nvidia-smi gave as a GPU's affinity, which a cgroup narrows.
bool is_affinity(Object node) { return is_reported(node) && machine_of(node).cpus().empty(); }

/// Without cores to go by, only the number of each node's CPUs can be compared. All the nodes are one change.
void report_cpu_counts(Comparison& comparison) {
    std::optional<Difference> first;
    for (const Object node : comparison.match.all(Kind::numa).golden) {
        const auto partner = comparison.match.partner(node);
        if (!partner || node.cpus().empty() || partner->cpus().empty() || node.cpus() == partner->cpus() ||
            is_affinity(node) || is_affinity(*partner)) {
            continue;
        }
        Difference difference = difference_in(AttributeId::cpus, node, *partner);
        if (node.cpus().size() == partner->cpus().size()) {
            difference.weight = Weight::info;
            difference.cause = Cause::numbering;
            comparison.log.add(std::move(difference));
        } else if (first) {
            first->detail += fmt::format("; {} {}", node.selector(), difference.what);
            first->covers.push_back(node);
        } else {
            first = std::move(difference);
        }
    }
    if (first) {
        comparison.log.add(std::move(*first));
    }
}

/// The CXL regions, DAX devices and cards that the nodes' memory comes from, by `Matching::identity` of the node.
/// Regions come first.
std::multimap<std::uint32_t, Object> memory_sources(const Match& match) {
    std::multimap<std::uint32_t, Object> sources;
    for (const Side side : sides) {
        for (const auto& [kind, key] : {std::pair(Kind::cxl_region, attr::numa_node), {Kind::dax, attr::target_node}}) {
            for (const Object source : match.all(kind)[side]) {
                const auto id = source.get(key);
                if (const auto node = id ? find_numa(source, *id) : std::nullopt) {
                    sources.emplace(match.identity(*node), source);
                }
            }
        }
    }
    for (const Side side : sides) {
        for (const Object node : match.all(Kind::numa)[side]) {
            for (const Object card : follow_all(node, attr::backed_by)) {
                if (!match.paired(card)) {
                    sources.emplace(match.identity(node), card);
                }
            }
        }
    }
    return sources;
}

/// The driver takes an idle GPU's memory offline. Under MIG it deals it out to spare nodes, and claims none of them.
bool follows_its_gpu(const Match& match, Object before, Object after) {
    const auto in_plain_use = [](Object node) { return is_gpu_memory(node) && node.get(attr::memory) > 0U; };
    return match.follows_gpu(before) && match.follows_gpu(after) &&
           !(in_plain_use(before) && (in_plain_use(after) || is_online_for_gpu(after)));
}

/// Returns whether the node's memory is off with no cause but the modules left to blame.
bool report_size(Comparison& comparison, Object before, Object after, std::optional<Object> source) {
    const bool tolerated = comparison.rules.tolerates(*before.get(attr::memory), *after.get(attr::memory));
    if (tolerated && !comparison.rules.shows(Weight::silent)) {
        return false;
    }
    Difference difference = difference_in(AttributeId::memory, before, after);
    if (!tolerated && follows_its_gpu(comparison.match, before, after) && !source) {
        difference.weight = Weight::info;
        difference.detail = ", as a GPU's does under MIG or when idle";
        comparison.log.add(std::move(difference));
        return false;
    }
    if (tolerated) {
        difference.weight = Weight::silent;
        difference.tolerated = true;
    } else if (source && comparison.match.paired(*source)) {
        difference.subject =
            comparison.match.side_of(*source) == Side::golden ? source : comparison.match.partner(*source);
        difference.cause = Cause::product;
    }
    const bool unexplained = !tolerated && !difference.subject;
    comparison.log.add(std::move(difference));
    return unexplained;
}

/// True if the nodes without CPUs were split or merged along with the others, and hold what they held.
bool memory_nodes_follow_layout(const Comparison& comparison) {
    const Match& match = comparison.match;
    BothSides<std::uint64_t> bytes{};
    for (const Side side : sides) {
        for (const Object node : match.all(Kind::numa)[side]) {
            bytes[side] += node.cpus().empty() && !match.paired(node) ? node.get(attr::memory).value_or(0) : 0;
        }
    }
    return !match.redrawn_nodes.golden.empty() && comparison.rules.tolerates(bytes.golden, bytes.other);
}

/// No file says which node a module serves, so one is blamed on a node only if no other node could be meant.
void report_modules(Comparison& comparison, const BothSides<std::vector<Object>>& larger_nodes) {
    const Match& match = comparison.match;
    const auto slot_differs = [&](Object module) {
        return match.paired(module) && differ_in(AttributeId::slot, module, *match.partner(module));
    };
    // If every slot has another name, firmware renamed them.
    const bool renamed = std::ranges::all_of(match.all(Kind::dimm).golden, slot_differs);
    for (const Side side : sides) {
        const std::vector<Object>& nodes = larger_nodes[side];
        const auto in_first_package = [&](Object node) { return package_near(node) == package_near(nodes.front()); };
        const bool one_place = !nodes.empty() && std::ranges::all_of(nodes, in_first_package);
        for (const Object module : match.all(Kind::dimm)[side]) {
            if (match.is_missed(module) && !(one_place && comparison.log.blame(nodes.front(), module))) {
                comparison.log.add(comparison.log.absence(module));
            } else if (side == Side::golden && !renamed && slot_differs(module)) {
                Difference move = difference_in(AttributeId::slot, module, *match.partner(module));
                move.kind = ChangeKind::moved;
                move.weight = Weight::error;
                move.cause = Cause::place;
                comparison.log.add(std::move(move));
            }
        }
    }
}

}  // namespace

void report_cpu_nodes(Comparison& comparison) {
    const Match& match = comparison.match;
    report_layout(comparison);
    for (const Side side : sides) {
        for (const Object node : match.all(Kind::numa)[side]) {
            if (has_processors(node) && match.is_missed(node) && !is_redrawn(match, node)) {
                const auto package = package_near(node);
                if (!package || match.paired(*package) || !comparison.log.blame(*package, node)) {
                    report_missed_node(comparison, node);
                }
            }
        }
    }
    if (match.cores.golden.empty()) {
        report_cpu_counts(comparison);
    }
}

void report_memory(Comparison& comparison) {
    const Match& match = comparison.match;
    const auto sources = memory_sources(match);
    const auto faulty_source = [&](Object node) {
        const auto [first, last] = sources.equal_range(match.identity(node));
        const auto found =
            std::find_if(first, last, [&](const auto& entry) { return comparison.log.explains(entry.second); });
        return found == last ? std::nullopt : std::optional(found->second);
    };
    const bool only_redrawn = memory_nodes_follow_layout(comparison);
    BothSides<std::vector<Object>> larger_nodes;
    for (const Side side : sides) {
        for (const Object node : match.all(Kind::numa)[side]) {
            const auto partner = match.partner(node);
            if (!partner && has_processors(node)) {
                larger_nodes[side].push_back(node);
            } else if (match.is_missed(node) && !only_redrawn) {
                const auto source = faulty_source(node);
                if (!source || !comparison.log.blame(*source, node)) {
                    report_missed_node(comparison, node);
                }
            } else if (partner && side == Side::golden && differ_in(AttributeId::memory, node, *partner) &&
                       report_size(comparison, node, *partner, faulty_source(node))) {
                const bool shrank = node.get(attr::memory) > partner->get(attr::memory);
                larger_nodes[shrank ? Side::golden : Side::other].push_back(shrank ? node : *partner);
            }
        }
    }
    report_modules(comparison, larger_nodes);
}

}  // namespace topofile::diffing
