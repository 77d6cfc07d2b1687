#pragma once
#include <optional>
#include <string>
#include <topofile/distance.hpp>
#include <vector>

/// Paths inside the PCI tree. A switch's ports count as one stop, and a root port as part of its host bridge.
namespace topofile::locality {

/// The lowest PCI function or host bridge that is, or lies above, both.
[[nodiscard]] std::optional<Object> meeting_point(Object one, Object other);

/// The hops from a function up to `top` or, without one, to its outermost host bridge. Degraded links go in `notes`.
[[nodiscard]] std::vector<Hop> climb(Object function, std::optional<Object> top, std::vector<std::string>& notes);

/// Notes each port between a function and `top` whose ACS keeps peer traffic from turning round there.
void note_redirection(Object function, Object top, std::vector<std::string>& notes);

/// What a function's link could carry if it trained as well as both ends allow.
[[nodiscard]] std::optional<double> full_link_bytes_per_s(Object function);

/// The lower of two figures, of which either may be unknown.
[[nodiscard]] std::optional<double> narrower(std::optional<double> one, std::optional<double> other);

}  // namespace topofile::locality
