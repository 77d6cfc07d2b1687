#pragma once
#include <string_view>
#include <vector>

#include "model/attributes.hpp"

namespace topofile {

/// Cuts text at each of the `separators` that lies outside square brackets and double quotes. The separators are kept,
/// as pieces of their own. Throws Error if a bracket or a quote stays open.
[[nodiscard]] std::vector<std::string_view> cut(std::string_view text, std::string_view separators);

/// The objects that one term of an expression names, such as `package:1.core:0-3` or `gpu[link_width<16],nic:0`.
/// One may come more than once. Sets `picked` as `Selection` describes it.
[[nodiscard]] std::vector<Object> resolve_term(const Topology& topology, std::string_view term, bool& picked);

}  // namespace topofile
