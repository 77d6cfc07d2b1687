#pragma once
#include <span>
#include <string_view>

namespace topofile::fuzz {

/// Feeds any bytes to one reader. It returns if they are read or refused with an Error, and throws something else if a
/// promise is broken, such as that what was read can be written and read again.
struct Target {
    std::string_view name;
    void (*feed)(std::string_view bytes);
};

[[nodiscard]] std::span<const Target> targets();

}  // namespace topofile::fuzz
