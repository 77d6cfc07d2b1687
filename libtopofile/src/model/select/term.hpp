#pragma once
#include <string_view>
#include <vector>

#include "model/attributes.hpp"
#include "model/select/doubts.hpp"

namespace topofile {

/// Cuts text at each of the `separators` that lies outside square brackets and double quotes. The separators are kept,
/// as pieces of their own. Throws Error if a bracket or a quote stays open.
[[nodiscard]] std::vector<std::string_view> cut(std::string_view text, std::string_view separators);

/// Where devices are set against a part of the processors, notes those that have no locality, and so are near them all.
void doubt_locality(std::span<const Object> one, std::span<const Object> other, Doubts& doubts);

/// The objects that one term of an expression names, such as `package:1.core:0-3` or `gpu[link_width<16],nic:0`.
/// One may come more than once. Sets `picked` as `Selection` describes it, and `doubts` as `objects_named` does.
[[nodiscard]] std::vector<Object> resolve_term(const Topology& topology, std::string_view term, bool& picked,
                                               Doubts* doubts);

}  // namespace topofile
