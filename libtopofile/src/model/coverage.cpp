#include "model/coverage.hpp"

#include <algorithm>

#include "model/affinity.hpp"
#include "model/versions.hpp"

namespace topofile {
namespace {

/// hwloc's default builds drop the PCI domains above this, where Intel VMD puts its drives.
constexpr std::uint32_t highest_plain_domain = 0xffff;

/// 0 if it is unknown.
std::uint64_t product_of(Object function) {
    return function.get(attr::pci_vendor).value_or(0) << 16 | function.get(attr::pci_device).value_or(0);
}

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

Coverage::Coverage(const Topology& topology) : topology_(topology) {
    if (sees(Sight::all_devices)) {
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
    // A link's word is no proof that its far end is there.
    if (is_invented(object) || is_link_end(object) || since_of(object) > reader_version_of(topology_.machine())) {
        return false;
    }
    if (is_restricted() && outside_cgroup(topology_, object)) {
        return false;
    }
    return sees(Sight::all_devices) ? capture_would_hold(object) : import_would_hold(object);
}

bool Coverage::capture_would_hold(Object object) const {
    // Other tools learn of these from vendors' libraries, or make them up.
    constexpr KindSet beyond_sysfs{Kind::compute, Kind::device, Kind::link, Kind::access, Kind::host_bridge};
    if (beyond_sysfs.contains(object.kind()) && !topofile::sees(object, Sight::all_devices)) {
        return false;
    }
    return std::ranges::none_of(unread_topics(), [&](const Topic& topic) {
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
            return sees(Sight::processors) && !topology_.all(object.kind()).empty();
        default:
            return false;
    }
}

bool Coverage::import_would_hold_function(Object function) const {
    const Role role = role_of(function);
    if (role == Role::other || role == Role::bridge) {
        return false;
    }
    if (!sees(Sight::all_cards)) {
        // NCCL leaves out the NICs that it does not use, such as the management port.
        const bool by_role = role == Role::gpu || !topofile::sees(function, Sight::all_cards) || products_.contains(0);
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
    if (!sees(Sight::processors)) {
        return false;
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

}  // namespace topofile
