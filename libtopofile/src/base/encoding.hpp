#pragma once
#include <string>

namespace topofile {

/// UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, as UTF-8 without one. `name` stands for the input in
/// messages. Throws Error if it cannot be decoded.
[[nodiscard]] std::string to_utf8(std::string bytes, const std::string& name);

}  // namespace topofile
