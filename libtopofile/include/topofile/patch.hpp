#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <topofile/export.h>
#include <topofile/topology.hpp>

namespace topofile {

enum class PatchDirection : std::uint8_t { forward, reverse };

/// A lossless delta, as text: it holds every value that differs, whether or not `diff` would call that a change.
[[nodiscard]] TOPOFILE_API std::string make_patch(const Topology& from, const Topology& to);

/// Gives `to` for `from` or, in reverse, `from` for `to`. `name` stands for the patch in messages.
/// Throws Error if the patch is damaged, or was made for any other topology.
[[nodiscard]] TOPOFILE_API Topology apply_patch(const Topology& input, std::string_view patch, const std::string& name,
                                                PatchDirection direction = PatchDirection::forward);

}  // namespace topofile
