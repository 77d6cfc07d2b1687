#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "diff/match/matching.hpp"

/// Ways to look at the PCI tree of one topology.
namespace topofile::diffing {

/// A PCI-to-PCI bridge: a root port, or a port of a switch.
[[nodiscard]] bool is_bridge(Object object);
/// Any other PCI function.
[[nodiscard]] bool is_endpoint(Object object);
/// True if it fell off the bus, which a capture records as a link with no lanes and no limit.
[[nodiscard]] bool is_dead(Object function);
/// A function's address, or a host bridge's bus, as one number that rises with the address.
[[nodiscard]] std::int64_t address_number(Object object);
/// The same for all the functions of one card.
[[nodiscard]] Trait card_of(Object function);
/// The physical endpoints in and below an object, in tree order.
[[nodiscard]] std::vector<Object> endpoints_in(Object object);
/// Of functions in tree order, the one that stands for each card: its first GPU, NIC or drive, or else its first.
[[nodiscard]] std::vector<Object> cards_among(std::span<const Object> functions);
/// The lowest object that is or holds both.
[[nodiscard]] Object common_ancestor(Object first, Object second);

}  // namespace topofile::diffing
