#include "locality/distance/pci_path.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/units.hpp"
#include "locality/columns.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

namespace topofile::locality {
namespace {

/// The function or host bridge above.
std::optional<Object> above(Object object) {
    const auto parent = object.parent();
    return parent && parent->kind() != Kind::machine ? parent : std::nullopt;
}

/// True if `bridge`, the parent of a stop, is only the port by which that stop hangs from the next one.
bool is_port(Object bridge) {
    const auto type = bridge.get(attr::port_type);
    // Counting from the device, a bridge of unknown type is a port. Counting from the root would go wrong in virtual
    // machines, whose switches have no root port above them.
    return role_of(bridge) == Role::bridge && (!type || type == "root_port" || type == "downstream_port");
}

/// The link's end that tells its state. A virtual function has no link of its own, and either end may be unread.
Object link_end(Object stop, std::optional<Object> port) {
    const Object function = follow(stop, attr::physical_function).value_or(stop);
    const auto own = link_bytes_per_s(function);
    const auto ports = port ? link_bytes_per_s(*port) : std::nullopt;
    return ports > 0.0 && (!own || ports < own) ? *port : function;
}

Hop hop_up(Object stop, std::optional<Object> port, Object next, std::vector<std::string>& notes) {
    const Object end = link_end(stop, port);
    Hop hop{.from = stop, .to = next, .link = "PCIe", .bytes_per_s = link_bytes_per_s(end)};
    if (end.get(attr::link_width) && end.get(attr::link_speed)) {
        hop.link += " " + link_label(end);
    }
    if (const auto full = full_link_bytes_per_s(stop); hop.bytes_per_s && full > *hop.bytes_per_s * 1.01) {
        const bool may_idle = role_of(stop) == Role::gpu && stop.get(attr::link_speed) < stop.get(attr::max_link_speed);
        notes.push_back(fmt::format("the link of {} runs at {}, but could carry {}{}", short_name(stop),
                                    link_label(end), format_bandwidth(*full),
                                    may_idle ? "; an idle GPU slows its link" : ""));
    }
    return hop;
}

}  // namespace

std::optional<Object> meeting_point(Object one, Object other) {
    for (std::optional top = one; top; top = above(*top)) {
        if (other.index() >= top->index() && other.index() <= top->index() + top->descendants().size()) {
            return top;
        }
    }
    return std::nullopt;
}

std::vector<Hop> climb(Object function, std::optional<Object> top, std::vector<std::string>& notes) {
    std::vector<Hop> hops;
    for (Object stop = function; stop != top && above(stop);) {
        const Object parent = *above(stop);
        const bool by_port = is_port(parent) && stop.kind() == Kind::pci;
        const Object next = by_port && parent != top ? above(parent).value_or(parent) : parent;
        // Intel VMD's root bus lies inside its function, with no link between them.
        if (stop.kind() == Kind::pci) {
            hops.push_back(hop_up(stop, by_port ? std::optional(parent) : std::nullopt, next, notes));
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

std::optional<double> full_link_bytes_per_s(Object function) {
    auto speed = function.get(attr::max_link_speed);
    auto width = function.get(attr::max_link_width);
    if (!speed || width.value_or(0) == 0) {
        return link_bytes_per_s(function);
    }
    if (const auto port = above(function); port && is_port(*port) && port->get(attr::max_link_width) > 0U) {
        speed = narrower(speed, port->get(attr::max_link_speed));
        width = std::min(width, port->get(attr::max_link_width));
    }
    return pcie_bytes_per_s(*speed, *width);
}

std::optional<double> narrower(std::optional<double> one, std::optional<double> other) {
    return one && other ? std::min(one, other) : std::max(one, other);
}

}  // namespace topofile::locality
