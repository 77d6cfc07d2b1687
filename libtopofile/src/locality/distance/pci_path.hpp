#pragma once
#include <optional>
#include <string>
#include <topofile/distance.hpp>
#include <vector>

/// Paths inside the PCI tree. A switch's ports count as one stop, and a root port as part of its host bridge.
namespace topofile::locality {

/// The hops from a function up to `top` or, without one, to its outermost host bridge. Degraded links go in `notes`.
[[nodiscard]] std::vector<Hop> climb(Object function, std::optional<Object> top, std::vector<std::string>& notes);

/// Notes each port between a function and `top` whose ACS keeps peer traffic from turning round there.
void note_redirection(Object function, Object top, std::vector<std::string>& notes);

}  // namespace topofile::locality
