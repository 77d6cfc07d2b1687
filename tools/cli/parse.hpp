#pragma once
#include <span>

#include "cli/command.hpp"

namespace topofile::cli {

/// Reads the words after the command's name, then the environment and the config file. Returns nullopt if help is
/// asked for. Throws Error on a usage error.
[[nodiscard]] std::optional<Arguments> parse(std::string_view name, const Command& command,
                                             std::span<char* const> words);

}  // namespace topofile::cli
