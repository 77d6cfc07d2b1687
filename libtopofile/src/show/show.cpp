#include <algorithm>
#include <fmt/format.h>
#include <topofile/show.hpp>

#include "base/text.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/product_names.hpp"
#include "model/sources.hpp"
#include "show/views.hpp"

namespace topofile {
namespace outline {
namespace {

/// A larger matrix is no longer read at a glance.
constexpr std::size_t most_distance_rows = 8;
constexpr unsigned footnote_indent = 11;

void print_title(const Topology& topology, Lines& lines) {
    const Object machine = topology.machine();
    std::vector<Phrase> title{{std::string(machine.get(attr::host_name).value_or("machine")), Tone::bold}};
    if (has_model(machine)) {
        title.push_back({product_name(machine)});
    }
    for (const std::string& note : branch_for(machine, Tone::bold).facts) {
        title.push_back({note});
    }
    lines.add(title);
    std::vector<Phrase> totals;
    append_list(totals, total_counts(topology));
    lines.add(totals);
}

/// The distances within a node and between two, if each is the same throughout.
std::optional<std::pair<std::uint64_t, std::uint64_t>> uniform_distances(std::span<const Object> nodes) {
    const auto within = numa_distance(nodes[0], nodes[0]);
    const auto between = numa_distance(nodes[0], nodes[1]);
    for (const Object from : nodes) {
        const auto differs = [&](Object to) { return numa_distance(from, to) != (from == to ? within : between); };
        if (!within || !between || std::ranges::any_of(nodes, differs)) {
            return std::nullopt;
        }
    }
    return std::pair(*within, *between);
}

void print_distances(const Topology& topology, Lines& lines) {
    const auto nodes = topology.all(Kind::numa);
    if (nodes.size() < 2 || nodes.size() > most_distance_rows) {
        return;
    }
    std::string_view title = "distances";
    if (const auto both = nodes.size() > 2 ? uniform_distances(nodes) : std::nullopt) {
        const std::string text = fmt::format("{} within a node, {} between any two", both->first, both->second);
        lines.add_row(std::string(title), footnote_indent, std::span(&text, 1));
        return;
    }
    for (const Object node : nodes) {
        if (const auto* row = node.get(attr::distances)) {
            const std::string text =
                fmt::format("{:{}}{:9}{:3}", title, footnote_indent, node.selector(), fmt::join(*row, " "));
            lines.add(std::vector<Phrase>{{text}}, "", std::string(footnote_indent, ' '));
            title = "";
        }
    }
}

/// What the tree does not show.
void print_footnotes(const Topology& topology, std::size_t hidden_functions, Lines& lines) {
    const auto footnote = [&](const std::string& title, const std::vector<std::string>& items) {
        if (!items.empty()) {
            lines.add_row(title, footnote_indent, items);
        }
    };
    const Object machine = topology.machine();
    if (const CpuSet& offline = offline_cpus_of(machine); !offline.empty()) {
        footnote("offline", {"cpus " + offline.to_string()});
    }
    for (const Object cgroup : topology.all(Kind::cgroup)) {
        if (const CpuSet* cpus = cgroup.get(attr::allowed_cpus); cpus != nullptr && !cpus->includes(machine.cpus())) {
            footnote("allowed", {"cpus " + cpus->to_string()});
        }
    }
    std::vector<std::string> unread;
    std::vector<std::string> unreported;
    for (const Object note : children_of_kind(machine, Kind::unread)) {
        if (const auto reason = note.get(attr::reason); reason == not_in_report) {
            unreported.emplace_back(*note.get(attr::topic));
        } else {
            unread.push_back(std::string(*note.get(attr::topic)) + (reason ? fmt::format(" ({})", *reason) : ""));
        }
    }
    footnote("unreported", unreported);
    footnote("not read", unread);
    if (hidden_functions > 0) {
        footnote("not shown", {count_of(hidden_functions, "other PCI function") + "; see --all"});
    }
}

void print_tree(const Topology& topology, const ShowOptions& options, Lines& lines) {
    DeviceBranches devices = device_branches(topology, options.all_devices);
    std::vector<Branch> roots = machine_branches(topology, std::move(devices.shown));
    if (options.fold) {
        fold(roots, Likeness(topology));
    }
    const std::vector<Branch> keys = options.fold ? take_common_facts(roots, lines) : std::vector<Branch>();
    print_title(topology, lines);
    lines.skip();
    print(roots, lines);
    lines.skip();
    for (const Branch& key : keys) {
        lines.add_row(key.label + ':' + key.numbers.to_string(), footnote_indent, key.facts, key.tone);
    }
    print_distances(topology, lines);
    print_footnotes(topology, devices.hidden, lines);
}

}  // namespace
}  // namespace outline

std::string abi2::show(const Topology& topology, const ShowOptions& options) {
    if (options.json) {
        return options.view == ShowView::cxl ? outline::cxl_json(topology) : outline::summary_json(topology);
    }
    outline::Lines lines(options);
    if (options.view == ShowView::cxl) {
        outline::print_cxl(topology, lines);
    } else if (options.view == ShowView::summary) {
        outline::print_summary(topology, lines);
    } else {
        outline::print_tree(topology, options, lines);
    }
    return lines.text();
}

}  // namespace topofile
