#pragma once
#include <cstdint>
#include <string_view>

#include "base/problems.hpp"

namespace topofile {

enum class Syntax : std::uint8_t { xml, json };

/// Tells the syntax from the start of the text. For anything else, throws an Error that says what the file is.
[[nodiscard]] Syntax recognize(std::string_view text, Problems& problems);

}  // namespace topofile
