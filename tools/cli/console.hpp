#pragma once
#include <optional>
#include <string_view>
#include <topofile/diagnostics.hpp>

namespace topofile::cli {

/// Writes results to standard output. Throws Error if that fails; a closed pipe ends the output quietly.
void print(std::string_view text);
/// Writes one line to standard error, after the program's name.
void note(std::string_view line);
/// Writes the first few to standard error, and how many more there are.
void print_warnings(const Diagnostics& warnings);

/// True if standard output is a terminal and `NO_COLOR` is unset or empty.
[[nodiscard]] bool use_color();
/// The columns of the terminal on standard output, or `COLUMNS`.
[[nodiscard]] std::optional<unsigned> terminal_width();

}  // namespace topofile::cli
