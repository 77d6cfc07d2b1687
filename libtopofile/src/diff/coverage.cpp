#include "diff/coverage.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <map>

#include "diff/pci_tree.hpp"
#include "diff/wording.hpp"
#include "model/affinity.hpp"

namespace topofile::diffing {
namespace {

/// Something that a capture may record as unread.
struct Topic {
    std::string_view name;
    std::string_view words;
    /// The objects that are unknown without it.
    KindSet hides;
};

constexpr KindSet cxl_kinds{Kind::cxl_memdev, Kind::cxl_window, Kind::cxl_decoder, Kind::cxl_region};

constexpr std::array topics{
    Topic{.name = "cpu", .words = "CPUs", .hides = kinds::cpu_tree},
    Topic{.name = "cache", .words = "caches", .hides = {Kind::cache}},
    Topic{.name = "cpu_kind", .words = "CPU kinds", .hides = {Kind::cpu_kind}},
    Topic{.name = "numa", .words = "NUMA nodes", .hides = {Kind::numa}},
    Topic{.name = "hmat", .words = "memory speeds and caches", .hides = {Kind::access, Kind::memory_cache}},
    Topic{.name = "memory_tier", .words = "memory tiers"},
    Topic{.name = "dimm", .words = "memory modules", .hides = {Kind::dimm}},
    Topic{.name = "dmi", .words = "the board and BIOS"},
    Topic{.name = "system", .words = "the kernel version"},
    Topic{.name = "cgroup", .words = "the cgroup"},
    Topic{.name = "pci", .words = "PCI devices", .hides = kinds::os_devices | KindSet{Kind::host_bridge, Kind::pci}},
    Topic{.name = "pci_config", .words = "ACS and other PCI configuration"},
    Topic{.name = "pci_link", .words = "PCIe links"},
    Topic{.name = "net", .words = "network interfaces", .hides = {Kind::net}},
    Topic{.name = "rdma", .words = "RDMA devices", .hides = {Kind::rdma, Kind::port}},
    Topic{.name = "block", .words = "disks", .hides = {Kind::block, Kind::nvme}},
    Topic{.name = "gpu", .words = "GPU details", .hides = {Kind::drm, Kind::compute, Kind::link}},
    Topic{.name = "accel", .words = "accelerators", .hides = {Kind::accel, Kind::cxi}},
    Topic{.name = "cxl", .words = "CXL", .hides = cxl_kinds},
    Topic{.name = "dax", .words = "DAX devices", .hides = {Kind::dax}},
    Topic{.name = "serials", .words = "serial numbers"},
    Topic{.name = "disallowed", .words = "CPUs and NUMA nodes outside the cgroup", .hides = {Kind::cpu}},
};

/// hwloc's default builds drop the PCI domains above this, where Intel VMD puts its drives.
constexpr std::uint32_t highest_plain_domain = 0xffff;

Trait product_of(Object function) { return trait_of(function.get(attr::pci_vendor), function.get(attr::pci_device)); }

bool in_wide_domain(Object function) { return function.get(attr::address)->domain > highest_plain_domain; }

bool holds_any(const Topology& topology, KindSet wanted) {
    return std::ranges::any_of(kind_table(), [&](const KindSpec& spec) {
        return wanted.contains(spec.kind) && !topology.all(spec.kind).empty();
    });
}

bool outside_cgroup(const Topology& topology, Object object) {
    return std::ranges::any_of(topology.all(Kind::cgroup), [&](Object cgroup) {
        if (object.kind() == Kind::numa) {
            const CpuSet* nodes = cgroup.get(attr::allowed_nodes);
            return nodes != nullptr && !nodes->contains(static_cast<std::uint32_t>(*object.get(attr::id)));
        }
        const CpuSet* cpus = cgroup.get(attr::allowed_cpus);
        return kinds::cpu_tree.contains(object.kind()) && cpus != nullptr && !cpus->intersects(object.cpus());
    });
}

/// True if the other side knows what this `unread` object says was not read.
bool known_opposite(const Matching& matching, Object unread, const Topic& topic) {
    const auto partner = matching.partner(*unread.parent());
    // An empty port sleeps whenever it likes, and has no link to compare.
    if (!partner || is_unread(*partner, topic.name) || (is_bridge(*partner) && endpoints_in(*partner).empty())) {
        return false;
    }
    return source_of(*partner) == Source::capture ||
           holds_any(matching.topology(matching.side_of(*partner)), topic.hides);
}

/// `memory modules, serial numbers (not root); PCIe links of pci:0000:33:00.0 (suspended)`
std::string unread_on(const Matching& matching, Side side) {
    std::map<std::string_view, std::map<const Topic*, std::vector<std::string>>> by_reason;
    for (const Object unread : matching.topology(side).all(Kind::unread)) {
        const auto* topic = std::ranges::find(topics, *unread.get(attr::topic), &Topic::name);
        if (topic != topics.end() && known_opposite(matching, unread, *topic)) {
            auto& objects = by_reason[unread.get(attr::reason).value_or("no reason given")][topic];
            if (const Object holder = *unread.parent(); holder.kind() != Kind::machine) {
                objects.push_back(holder.selector());
            }
        }
    }
    std::vector<std::string> clauses;
    for (const auto& [reason, found] : by_reason) {
        std::vector<std::string> parts;
        for (const auto& [topic, objects] : found) {
            parts.push_back(std::string(topic->words) + (objects.empty() ? "" : " of " + list_of(objects, 3)));
        }
        clauses.push_back(fmt::format("{} ({})", fmt::join(parts, ", "), reason));
    }
    return fmt::to_string(fmt::join(clauses, "; "));
}

/// The large parts of a machine that another tool's file leaves out altogether.
std::string left_out_of(const Matching& matching, Side side) {
    constexpr std::array<std::pair<Kind, std::string_view>, 3> parts{
        {{Kind::core, "cores"}, {Kind::cache, "caches"}, {Kind::pci, "PCI devices"}}};
    std::vector<std::string_view> missing;
    for (const auto& [kind, words] : parts) {
        if (const auto all = matching.all(kind); all[side].empty() && !all[opposite(side)].empty()) {
            missing.push_back(words);
        }
    }
    return fmt::to_string(fmt::join(missing, ", "));
}

}  // namespace

Source source_of(Object object) {
    const auto source = machine_of(object).get(attr::source);
    return source == "hwloc"       ? Source::hwloc
           : source == "nccl"      ? Source::nccl
           : source == "synthetic" ? Source::synthetic
                                   : Source::capture;
}

Coverage::Coverage(const Topology& topology) : topology_(topology), source_(source_of(topology.machine())) {
    if (is_capture()) {
        return;
    }
    for (const Object function : topology.all(Kind::pci)) {
        roles_.insert(role_of(function));
        products_.insert(product_of(function));
        wide_domains_ = wide_domains_ || in_wide_domain(function);
    }
}

bool Coverage::is_restricted() const { return is_unread(topology_.machine(), "disallowed"); }

bool Coverage::would_hold(Object object) const {
    const bool pci_tree = object.kind() == Kind::pci || object.kind() == Kind::host_bridge;
    if (pci_tree && source_of(object) == Source::nccl &&
        (object.kind() != Kind::pci || role_of(object) == Role::bridge)) {
        return false;  // Invented, so no machine has it.
    }
    if (is_restricted() && outside_cgroup(topology_, object)) {
        return false;
    }
    return is_capture() ? capture_would_hold(object) : import_would_hold(object);
}

bool Coverage::capture_would_hold(Object object) const {
    // Other tools learn of these from vendors' libraries, or make them up.
    constexpr KindSet beyond_sysfs{Kind::compute, Kind::device, Kind::link, Kind::access, Kind::host_bridge};
    if (beyond_sysfs.contains(object.kind()) && source_of(object) != Source::capture) {
        return false;
    }
    return std::ranges::none_of(topics, [&](const Topic& topic) {
        return topic.hides.contains(object.kind()) && is_unread(topology_.machine(), topic.name);
    });
}

bool Coverage::import_would_hold(Object object) const {
    switch (object.kind()) {
        case Kind::pci:
            return import_would_hold_function(object);
        case Kind::numa:
            return import_would_hold_node(object);
        case Kind::package:
        case Kind::core:
        case Kind::cpu:
        case Kind::dimm:
            return source_ != Source::nccl && !topology_.all(object.kind()).empty();
        default:
            return false;
    }
}

bool Coverage::import_would_hold_function(Object function) const {
    const Role role = role_of(function);
    if (role == Role::other || role == Role::bridge) {
        return false;
    }
    if (source_ == Source::nccl) {
        // NCCL leaves out the NICs that it does not use, such as the management port.
        const bool by_role = role == Role::gpu || source_of(function) == Source::nccl ||
                             products_.contains(trait_of(std::optional<Trait>(), std::optional<Trait>()));
        return roles_.contains(role) && (by_role || products_.contains(product_of(function)));
    }
    if (in_wide_domain(function) && !wide_domains_) {
        return false;
    }
    // No filter of hwloc's keeps one of these three and drops another.
    const bool always_kept = role == Role::gpu || role == Role::nic || role == Role::drive;
    return always_kept ? !roles_.empty() : roles_.contains(role);
}

bool Coverage::import_would_hold_node(Object node) const {
    if (source_ == Source::nccl) {
        return false;  // It lists only the nodes that have devices.
    }
    // hwloc hides nodes without memory, and on POWER those of GPUs, which its first version did not mark as such.
    if (node.get(attr::memory) == 0U) {
        return false;
    }
    const auto kind = node.get(attr::memory_kind);
    const bool on_power = machine_of(node).get(attr::architecture).value_or("").starts_with("ppc");
    const bool may_be_hidden = node.cpus().empty() && (kind ? kind == "gpu" : on_power);
    return !may_be_hidden ||
           std::ranges::any_of(topology_.all(Kind::numa), [](Object own) { return own.cpus().empty(); });
}

std::vector<Change> not_compared(const Matching& matching) {
    std::vector<Change> notes;
    for (const Side side : sides) {
        const auto note = [&](Severity severity, std::string_view why, const std::string& what) {
            if (!what.empty()) {
                notes.push_back({.severity = severity,
                                 .object = "machine",
                                 .new_object = "machine",
                                 .attribute = "unread",
                                 .message = fmt::format("not compared, as {} {}: {}", why,
                                                        side == Side::golden ? "the golden file" : "the input", what),
                                 .brief = "not compared: " + what});
            }
        };
        note(Severity::warning, "they were not read for", unread_on(matching, side));
        if (source_of(matching.topology(side).machine()) != Source::capture) {
            note(Severity::info, "there are none in", left_out_of(matching, side));
        }
    }
    return notes;
}

}  // namespace topofile::diffing
