#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"

namespace topofile::cli {

struct DefinedCommand {
    std::string_view name;
    std::string_view summary;
    Command command;
};

using Commands = std::vector<DefinedCommand>;

/// topofile(1)
[[nodiscard]] std::string program_manual(const Commands& commands);
/// topofile-NAME(1)
[[nodiscard]] std::string command_manual(const DefinedCommand& defined);

[[nodiscard]] std::string bash_completion(const Commands& commands);
[[nodiscard]] std::string zsh_completion(const Commands& commands);

}  // namespace topofile::cli
