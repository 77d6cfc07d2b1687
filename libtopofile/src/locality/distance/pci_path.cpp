#include "locality/distance/pci_path.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "model/describe.hpp"
#include "model/pcie_link.hpp"

namespace topofile::locality {
namespace {

/// The function or host bridge above.
std::optional<Object> above(Object object) {
    const auto parent = object.parent();
    return parent && parent->kind() != Kind::machine ? parent : std::nullopt;
}

Hop hop_up(Object stop, Object next, std::vector<std::string>& notes) {
    const PcieLink link = link_of(stop);
    Hop hop{.from = stop, .to = next, .link = "PCIe", .bytes_per_s = link.bytes_per_s};
    if (link.width.trained && link.speed.trained) {
        hop.link += " " + link.label();
    }
    if (const auto full = link.full_bytes_per_s(); hop.bytes_per_s && full > *hop.bytes_per_s * 1.01) {
        const bool idle = link.speed.trained < link.speed.limit && link.may_idle();
        notes.push_back(fmt::format("the link of {} runs at {}, but could carry {}{}", short_name(stop), link.label(),
                                    format_bandwidth(*full), idle ? "; an idle GPU slows its link" : ""));
    }
    return hop;
}

}  // namespace

std::vector<Hop> climb(Object function, std::optional<Object> top, std::vector<std::string>& notes) {
    std::vector<Hop> hops;
    for (Object stop = function; stop != top && above(stop);) {
        const Object parent = *above(stop);
        const bool by_port = faces_down(parent) && stop.kind() == Kind::pci;
        const Object next = by_port && parent != top ? above(parent).value_or(parent) : parent;
        // Intel VMD's root bus lies inside its function, with no link between them.
        if (stop.kind() == Kind::pci) {
            hops.push_back(hop_up(stop, next, notes));
        }
        stop = next;
    }
    return hops;
}

void note_redirection(Object function, Object top, std::vector<std::string>& notes) {
    for (auto port = above(function); port && port != top && function != top; port = above(*port)) {
        if (port->kind() == Kind::pci && redirects_peer_traffic(*port).value_or(false)) {
            notes.push_back(fmt::format("ACS on {} sends the peer-to-peer traffic of {} through the host bridge",
                                        port->selector(), short_name(function)));
        }
    }
}

}  // namespace topofile::locality
