#include <algorithm>
#include <fmt/format.h>

#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"

namespace topofile::health {
namespace {

/// A PCIe link, named by the first function of the card or switch at its lower end.
struct Link {
    Object port;
    Object device;
    /// The GPUs, NICs, drives and CXL devices that depend on it.
    std::vector<Object> served;
};

bool is_vital(Object function) {
    const Role role = role_of(function);
    const bool counts = role == Role::gpu || role == Role::nic || role == Role::drive || role == Role::cxl_memory;
    return (counts || function.get(attr::cxl_type)) && !is_virtual_function(function);
}

bool is_asleep(Object function) { return function.get(attr::suspended).value_or(false); }

/// A capture records a device that no longer answers as having a link with no lanes and no limit.
bool fell_off_the_bus(Object function) {
    return function.get(attr::link_width) == 0U && !function.get(attr::max_link_width) &&
           machine_of(function).get(attr::source) == "sysfs";
}

std::vector<Link> links_of(Inspection& inspection) {
    std::vector<Link> links;
    if (!inspection.knows_pci()) {
        return links;
    }
    for (const Object function : inspection.topology.all(Kind::pci)) {
        // A virtual machine shows a card's link, but not the port whose limits it must be held against.
        if (function.parent()->kind() == Kind::host_bridge && is_vital(function) &&
            function.get(attr::link_width) < function.get(attr::max_link_width)) {
            inspection.lacks("port above " + function.selector());
        }
        const PortSide side = port_side(function);
        const std::vector<Object> below = children_of_kind(function, Kind::pci);
        if ((side != PortSide::root && side != PortSide::downstream) || below.empty() || fell_off_the_bus(function)) {
            continue;
        }
        if (is_asleep(function) || is_asleep(below.front())) {
            inspection.lacks("link state for the suspended " + below.front().selector());
            continue;
        }
        Link& link = links.emplace_back(Link{.port = function, .device = below.front()});
        std::ranges::copy_if(function.descendants(), std::back_inserter(link.served), is_vital);
    }
    const auto has_limits = [](Object function) { return function.get(attr::max_link_width).has_value(); };
    if (std::ranges::none_of(inspection.topology.all(Kind::pci), has_limits)) {
        inspection.lacks("link limits", "pci_link");
    }
    return links;
}

template <class T>
struct Shortfall {
    T trained;
    T possible;
};

/// How far a link is below the lesser of its two ends, if it is.
template <class T>
std::optional<Shortfall<T>> shortfall(Inspection& inspection, const Link& link, Key<T> now, Key<T> most) {
    const auto trained = link.device.get(now);
    const T possible = std::min(link.device.get(most).value_or(0), link.port.get(most).value_or(0));
    if (!trained || possible == 0) {
        if (!link.served.empty()) {
            inspection.lacks("link limits for " + link.device.selector(), "pci_link");
        }
        return std::nullopt;
    }
    return *trained < possible ? std::optional(Shortfall<T>{*trained, possible}) : std::nullopt;
}

/// `share` is how much of its bandwidth the link has left.
void report(Inspection& inspection, const Link& link, std::string brief, std::string detail, double share) {
    if (const auto now = link_bytes_per_s(link.device); now && share > 0) {
        detail += fmt::format(": {} of {}", format_rounded(*now / 1e9), format_bandwidth(*now / share));
    }
    if (role_of(link.device) == Role::bridge && !link.served.empty()) {
        std::vector<std::string> names;
        names.reserve(link.served.size());
        for (const Object function : link.served) {
            names.push_back(role_selector(function).value_or(function.selector()));
        }
        detail += fmt::format("; it is the uplink of {}", fmt::join(names, ", "));
    }
    inspection.report(link.device, {.brief = std::move(brief),
                                    .detail = std::move(detail),
                                    .severity = link.served.empty() ? Severity::warning : Severity::error});
}

/// A GPU slows its link when idle, and so does the switch that some have built in.
bool slows_when_idle(const Link& link) {
    constexpr std::uint64_t display_class = 0x03;
    if (link.served.empty()) {
        return link.device.get(attr::pci_class).value_or(0) >> 8 == display_class;
    }
    return link.served.size() == 1 && role_of(link.served.front()) == Role::gpu;
}

}  // namespace

void narrow_links(Inspection& inspection) {
    for (const Link& link : links_of(inspection)) {
        if (fell_off_the_bus(link.device)) {
            report(inspection, link, "does not answer", ", as if it fell off the bus", 0);
        } else if (const auto width = shortfall(inspection, link, attr::link_width, attr::max_link_width)) {
            report(inspection, link, fmt::format("link x{}, not x{}", width->trained, width->possible),
                   " as both ends can do", static_cast<double>(width->trained) / static_cast<double>(width->possible));
        }
    }
}

void slow_links(Inspection& inspection) {
    for (const Link& link : links_of(inspection)) {
        // The speed of a link without lanes means nothing.
        if (slows_when_idle(link) || link.device.get(attr::link_width) == 0U || fell_off_the_bus(link.device)) {
            continue;
        }
        if (const auto speed = shortfall(inspection, link, attr::link_speed, attr::max_link_speed)) {
            report(inspection, link, fmt::format("link {} GT/s, not {}", speed->trained, speed->possible),
                   " as both ends can do", pcie_bytes_per_s(speed->trained, 1) / pcie_bytes_per_s(speed->possible, 1));
        }
    }
}

}  // namespace topofile::health
