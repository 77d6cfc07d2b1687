#pragma once
#include <cstdint>
#include <string_view>
#include <topofile/io.hpp>

#include "base/problems.hpp"

namespace topofile {

class XmlDocument;

enum class Syntax : std::uint8_t { xml, json };

/// True if it has the root of a topology format near its start, however damaged the rest may be.
[[nodiscard]] bool is_topology_text(std::string_view text);

/// For what is no topology file, these throw an Error that says what it is.
[[nodiscard]] Syntax recognize_syntax(std::string_view text, Problems& problems);
[[nodiscard]] Format recognize_format(const XmlDocument& document, Problems& problems);

}  // namespace topofile
