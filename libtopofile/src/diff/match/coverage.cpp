#include "diff/match/coverage.hpp"

#include <algorithm>

#include "model/affinity.hpp"

namespace topofile::diffing {
namespace {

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

}  // namespace

std::span<const Topic> unread_topics() { return topics; }

Source origin_of(Object object) {
    const auto source = machine_of(object).get(attr::source);
    return source == "hwloc"       ? Source::hwloc
           : source == "nccl"      ? Source::nccl
           : source == "synthetic" ? Source::synthetic
                                   : Source::capture;
}

bool is_link_end(Object object) {
    // The NCCL reader hangs these from a host bridge of their own.
    constexpr std::uint64_t domain_of_link_ends = 0xfffd;
    return object.kind() == Kind::pci && object.parent()->get(attr::domain) == domain_of_link_ends &&
           role_of(object) != Role::other && role_of(object) != Role::gpu_switch && origin_of(object) == Source::nccl;
}

Coverage::Coverage(const Topology& topology) : topology_(topology), source_(origin_of(topology.machine())) {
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
    if (pci_tree && origin_of(object) == Source::nccl &&
        (object.kind() != Kind::pci || role_of(object) == Role::bridge)) {
        return false;  // Invented, so no machine has it.
    }
    if (is_link_end(object)) {
        return false;  // A link's word is no proof that it is there.
    }
    if (is_restricted() && outside_cgroup(topology_, object)) {
        return false;
    }
    return is_capture() ? capture_would_hold(object) : import_would_hold(object);
}

bool Coverage::capture_would_hold(Object object) const {
    // Other tools learn of these from vendors' libraries, or make them up.
    constexpr KindSet beyond_sysfs{Kind::compute, Kind::device, Kind::link, Kind::access, Kind::host_bridge};
    if (beyond_sysfs.contains(object.kind()) && origin_of(object) != Source::capture) {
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
        const bool by_role = role == Role::gpu || origin_of(function) == Source::nccl ||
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
    // hwloc hides nodes without memory, those that overlap an earlier one, and on POWER those of GPUs, which its first
    // version did not mark as such.
    const std::vector<Object> overlapping = node.cpus().empty() ? std::vector<Object>() : near_nodes(node);
    const auto earlier = [&](Object each) {
        return each.index() < node.index() && each.cpus().intersects(node.cpus());
    };
    if (node.get(attr::memory) == 0U || std::ranges::any_of(overlapping, earlier)) {
        return false;
    }
    const auto kind = node.get(attr::memory_kind);
    const bool on_power = machine_of(node).get(attr::architecture).value_or("").starts_with("ppc");
    const bool may_be_hidden = node.cpus().empty() && (kind ? kind == "gpu" : on_power);
    return !may_be_hidden ||
           std::ranges::any_of(topology_.all(Kind::numa), [](Object own) { return own.cpus().empty(); });
}

}  // namespace topofile::diffing
