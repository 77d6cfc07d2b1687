#pragma once
#include <string>
#include <string_view>
#include <topofile/io.hpp>
#include <vector>

#include "support/support.hpp"

namespace topofile::test {

/// The topology in `bytes`, which messages call `in`. The test fails if it draws a warning.
[[nodiscard]] Topology parsed(std::string bytes);
/// `what()` of the Error that parsing throws.
[[nodiscard]] std::string refusal_of(std::string bytes);
/// What `validate` finds, as `line:column: message`.
[[nodiscard]] std::vector<std::string> findings_in(std::string_view bytes);

[[nodiscard]] std::string written(const Topology& topology, Format format);

/// With every `from` replaced. The test fails if there is none.
[[nodiscard]] std::string replaced(std::string text, std::string_view from, std::string_view to);

}  // namespace topofile::test
