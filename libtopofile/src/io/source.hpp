#pragma once
#include <cstdint>
#include <string>

namespace topofile {

/// An input that is opened, but not yet understood.
struct Source {
    enum class Type : std::uint8_t { sysfs, archive, synthetic, text };

    Type type = Type::text;
    /// What messages call it.
    std::string name;
    /// The root to capture, an archive's bytes, a synthetic description, or a file's text as UTF-8.
    std::string content;
};

/// Takes all that `load` takes. Throws Error if it cannot be read or unpacked.
[[nodiscard]] Source open_source(const std::string& input);
[[nodiscard]] Source source_of_bytes(std::string bytes, const std::string& name);

}  // namespace topofile
