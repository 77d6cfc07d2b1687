#pragma once
#include "model/devices.hpp"

/// The shape of the PCI tree: its bridges, switches and cards.
namespace topofile {

/// A PCI-to-PCI bridge: a root port, or a port of a switch.
[[nodiscard]] inline bool is_bridge(Object object) { return role_of(object) == Role::bridge; }
/// Any other PCI function.
[[nodiscard]] inline bool is_endpoint(Object object) { return object.kind() == Kind::pci && !is_bridge(object); }

enum class PortSide : std::uint8_t { not_a_port, root, upstream, downstream };

/// From `port_type` or, where that is unknown, from the bridge's place in its chain of bridges.
[[nodiscard]] PortSide port_side(Object object);
/// Works that out, for the builder, once the bridges above have theirs.
[[nodiscard]] PortSide infer_port_side(Object function);
/// True for a root or downstream port, whose link is the one below it.
[[nodiscard]] bool faces_down(Object object);
/// A switch goes by its upstream port.
[[nodiscard]] inline bool is_switch(Object object) { return port_side(object) == PortSide::upstream; }
/// Broadcom's Gen4 and Gen5 chips show as a switch with switches below it. For one of those inside, the outer one.
[[nodiscard]] std::optional<Object> outer_level_of(Object inner);
/// True if ACS sends the port's peer-to-peer traffic up to the root complex; nullopt if unknown.
[[nodiscard]] std::optional<bool> redirects_peer_traffic(Object port);
/// That of a port; for any other function, whether a switch port above it does or, if there is none, its root port.
/// A port without ACS does not, where the input would show it.
[[nodiscard]] std::optional<bool> is_redirected(Object function);
/// True for a function that a report lists without its place in the tree.
[[nodiscard]] bool is_adrift(Object function);
/// The bridges above a function, from its own port up to the root port.
[[nodiscard]] std::vector<Object> bridges_above(Object function);

/// A function's address, or a host bridge's bus, as one number that rises with the address.
[[nodiscard]] std::int64_t address_number(Object object);
/// The same for all the functions of one card: the address of its function 0.
[[nodiscard]] PciAddress card_of(Object function);
/// The physical endpoints in and below an object, in tree order.
[[nodiscard]] std::vector<Object> endpoints_in(Object object);
/// Of functions in tree order, the one that stands for each card: its first GPU, NIC or drive, or else its first.
[[nodiscard]] std::vector<Object> cards_among(std::span<const Object> functions);
/// The PCI functions behind a CXL region, in interleave order; a memory device that has none stands for itself.
[[nodiscard]] std::vector<Object> cards_of_region(Object region);
/// The NUMA node that a CXL region's memory has become, if it has no CPUs.
[[nodiscard]] std::optional<Object> node_of_region(Object region);

/// True if `inner` is `outer`, or lies below it.
[[nodiscard]] bool is_within(Object inner, Object outer);
/// Those of `objects`, which are in tree order, that lie below `outer`.
[[nodiscard]] std::span<const Object> those_below(std::span<const Object> objects, Object outer);
/// The lowest object that is or holds both.
[[nodiscard]] Object common_ancestor(Object first, Object second);

}  // namespace topofile
