#pragma once
#include <array>
#include <topofile/render.hpp>

#include "cli/command.hpp"

/// The options of `render` that say how a picture looks, and not what it shows.
namespace topofile::cli {

/// In the order of the enumeration.
inline constexpr std::array<std::string_view, 3> themes{"light", "dark", "print"};

/// Sets a built-in theme, or reads a theme file. Throws Error, with the file's line.
void use_theme(const std::string& theme, RenderOptions& options);

/// Throws Error for an option that the config file gave, with its line. Only the renderer knows what these may be.
void vet_looks(const Arguments& arguments);

[[nodiscard]] double scale_of(const std::string& text);

/// A warning for each option that was given, and that the format has no use for.
[[nodiscard]] Diagnostics idle_options(const Arguments& arguments, const RenderOptions& options);

}  // namespace topofile::cli
