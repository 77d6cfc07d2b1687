#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/pcie_link.hpp"

namespace topofile::health {
namespace {

bool is_vital(Object function) {
    const Role role = role_of(function);
    const bool counts = role == Role::gpu || role == Role::nic || role == Role::drive || role == Role::cxl_memory;
    return (counts || function.get(attr::cxl_type)) && !is_virtual_function(function);
}

/// A link, with the GPUs, NICs, drives and CXL devices that depend on it.
struct ServingLink : PcieLink {
    std::span<const Object> served;
};

std::vector<Object> vital_functions(const Topology& topology) {
    std::vector<Object> vital;
    std::ranges::copy_if(topology.all(Kind::pci), std::back_inserter(vital), is_vital);
    return vital;
}

/// Those that have both ends, and can be judged.
std::vector<ServingLink> links_of(Inspection& inspection, std::span<const Object> vital) {
    std::vector<ServingLink> links;
    if (!inspection.knows_pci()) {
        return links;
    }
    bool any_limit = false;
    for (const Object function : inspection.topology.all(Kind::pci)) {
        const PcieLink link = link_of(function);
        any_limit = any_limit || function.get(attr::max_link_width);
        // A virtual machine shows a card's link, but not the port whose limits it must be held against.
        if (function.parent()->kind() == Kind::host_bridge && is_vital(function) &&
            link.width.trained < link.width.limit) {
            inspection.lacks("port above " + function.selector());
        }
        // Without its port, only a card that is dead can be judged.
        if (!link.port && is_vital(function) && is_dead(function)) {
            links.push_back({link, std::ranges::equal_range(vital, function.index(), {}, &Object::index)});
        }
        if (link.port != function || is_dead(function)) {
            continue;
        }
        if (link.is_asleep()) {
            inspection.lacks("link state for the suspended " + link.device.selector());
        } else {
            links.push_back({link, those_below(vital, function)});
        }
    }
    if (!any_limit) {
        inspection.lacks("link limits", "pci_link");
    }
    return links;
}

template <class T>
bool falls_short(Inspection& inspection, const ServingLink& link, const LinkFigure<T>& figure) {
    if (!figure.certain && !inspection.lack && !link.served.empty()) {
        inspection.lacks("link limits for " + link.device.selector(), "pci_link");
    }
    return figure.certain && figure.trained < figure.limit;
}

/// `share` is how much of its bandwidth the link has left.
void report(Inspection& inspection, const ServingLink& link, std::string brief, std::string detail, double share) {
    if (const auto now = link.bytes_per_s; now && share > 0) {
        detail += fmt::format(": {} of {}", format_rounded(*now / 1e9), format_bandwidth(*now / share));
    }
    const std::vector<Object> served(link.served.begin(), link.served.end());
    if (is_bridge(link.device) && !served.empty()) {
        const auto names = mapped(served, [](Object each) { return role_selector(each).value_or(each.selector()); });
        detail += fmt::format("; it is the uplink of {}", fmt::join(names, ", "));
    }
    inspection.report(link.device, {.brief = std::move(brief),
                                    .detail = std::move(detail),
                                    .severity = served.empty() ? Severity::warning : Severity::error,
                                    .related = served});
}

}  // namespace

void narrow_links(Inspection& inspection) {
    const std::vector<Object> vital = vital_functions(inspection.topology);
    for (const ServingLink& link : links_of(inspection, vital)) {
        if (is_dead(link.device)) {
            report(inspection, link, "does not answer", ", as if it fell off the bus", 0);
        } else if (falls_short(inspection, link, link.width)) {
            report(inspection, link, fmt::format("link x{}, not x{}", *link.width.trained, *link.width.limit),
                   " as both ends can do",
                   static_cast<double>(*link.width.trained) / static_cast<double>(*link.width.limit));
        }
    }
}

void slow_links(Inspection& inspection) {
    const std::vector<Object> vital = vital_functions(inspection.topology);
    for (const ServingLink& link : links_of(inspection, vital)) {
        // The speed of a link without lanes means nothing.
        if (!link.may_idle() && link.width.trained != 0U && falls_short(inspection, link, link.speed)) {
            report(inspection, link, fmt::format("link {} GT/s, not {}", *link.speed.trained, *link.speed.limit),
                   " as both ends can do",
                   pcie_bytes_per_s(*link.speed.trained, 1) / pcie_bytes_per_s(*link.speed.limit, 1));
        }
    }
}

}  // namespace topofile::health
