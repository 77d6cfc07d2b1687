#include <fmt/format.h>
#include <topofile/show.hpp>

#include "base/text.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/sources.hpp"
#include "show/views.hpp"

namespace topofile {
namespace {

/// A larger matrix is no longer read at a glance.
constexpr std::size_t most_distance_rows = 8;

std::string title_of(Object machine, bool color) {
    std::string title = outline::bold(machine.get(attr::host_name).value_or("machine"), color);
    if (machine.get(attr::model)) {
        title += "  " + product_name(machine);
    }
    for (const std::string& note : outline::branch_for(machine, outline::Tone::plain).facts) {
        title += "  " + note;
    }
    return title;
}

std::string distance_rows(const Topology& topology) {
    const auto nodes = topology.all(Kind::numa);
    if (nodes.size() < 2 || nodes.size() > most_distance_rows) {
        return {};
    }
    std::string out;
    for (const Object node : nodes) {
        if (const auto* row = node.get(attr::distances)) {
            out +=
                fmt::format("{:11}{:9}{:3}\n", out.empty() ? "distances" : "", node.selector(), fmt::join(*row, " "));
        }
    }
    return out;
}

/// What the tree does not show.
std::string footnotes(const Topology& topology, std::size_t hidden_functions) {
    const Object machine = topology.machine();
    std::string out = distance_rows(topology);
    if (const CpuSet& offline = offline_cpus_of(machine); !offline.empty()) {
        out += fmt::format("offline    cpus {}\n", offline.to_string());
    }
    for (const Object cgroup : topology.all(Kind::cgroup)) {
        if (const CpuSet* cpus = cgroup.get(attr::allowed_cpus); cpus != nullptr && !cpus->includes(machine.cpus())) {
            out += fmt::format("allowed    cpus {}\n", cpus->to_string());
        }
    }
    std::vector<std::string> unread;
    std::vector<std::string_view> unreported;
    for (const Object note : children_of_kind(machine, Kind::unread)) {
        if (const auto reason = note.get(attr::reason); reason == not_in_report) {
            unreported.push_back(*note.get(attr::topic));
        } else {
            unread.push_back(std::string(*note.get(attr::topic)) + (reason ? fmt::format(" ({})", *reason) : ""));
        }
    }
    if (!unreported.empty()) {
        out += fmt::format("unreported {}\n", fmt::join(unreported, ", "));
    }
    if (!unread.empty()) {
        out += fmt::format("not read   {}\n", fmt::join(unread, ", "));
    }
    if (hidden_functions > 0) {
        out += fmt::format("not shown  {}; see --all\n", count_of(hidden_functions, "other PCI function"));
    }
    return out.empty() ? out : '\n' + out;
}

std::string tree_text(const Topology& topology, const ShowOptions& options) {
    outline::DeviceBranches devices = outline::device_branches(topology, options.all_devices);
    std::vector<outline::Branch> roots = outline::machine_branches(topology, std::move(devices.shown));
    if (options.fold) {
        outline::fold(roots);
    }
    return fmt::format("{}\n{}\n\n{}{}", title_of(topology.machine(), options.color), outline::totals_line(topology),
                       outline::print(roots, options.color), footnotes(topology, devices.hidden));
}

}  // namespace

std::string abi2::show(const Topology& topology, const ShowOptions& options) {
    if (options.view == ShowView::cxl) {
        return options.json ? outline::cxl_json(topology) : outline::cxl_text(topology, options.color);
    }
    if (options.json) {
        return outline::summary_json(topology);
    }
    return options.view == ShowView::summary ? outline::summary_text(topology, options.color)
                                             : tree_text(topology, options);
}

}  // namespace topofile
