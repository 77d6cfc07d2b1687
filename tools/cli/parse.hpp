#pragma once
#include <span>

#include "cli/command.hpp"

namespace topofile::cli {

/// Reads the words after the command's name, then the environment and the config file. Returns nullopt if help is
/// asked for. Throws Error on a usage error.
[[nodiscard]] std::optional<Arguments> parse(std::string_view name, const Command& command,
                                             std::span<char* const> words);

/// One `key = value` of a file in the syntax of a config file.
struct Setting {
    /// In lower case, with `-` for `_` and after its section.
    std::string key;
    std::string value;
    Location where;
};
/// Throws Error if the file is unreadable or no text.
[[nodiscard]] std::vector<Setting> read_settings(const std::string& file);

}  // namespace topofile::cli
