#pragma once
#include <string>
#include <string_view>

#include "cli/command.hpp"

namespace topofile::cli {

/// `[OPTIONS] GOLDEN INPUT`
[[nodiscard]] std::string synopsis(const Command& command);
/// `-o, --output FILE`
[[nodiscard]] std::string heading(const Option& option);
/// The option's help, with its choices, default and variable.
[[nodiscard]] std::string explanation(const Option& option);

/// The text of `--help`. `invocation` is how the command is called, such as `topofile diff`.
[[nodiscard]] std::string command_help(std::string_view invocation, const Registration& entry, const Command& command);
/// The text of `topofile --help`.
[[nodiscard]] std::string program_help();

inline constexpr std::string_view program_summary = "Capture, compare and draw the hardware topology of Linux machines";
inline constexpr std::string_view program_description =
    "An INPUT is a topology file (topofile's XML or JSON, hwloc's XML or NCCL's, plain or compressed), a sysfs folder "
    "or archive, - for standard input, live for this machine, or synthetic:DESCRIPTION.\n\n"
    "The exit code is 0 if all is well, 1 if something differs, is invalid or is unhealthy, and 2 if the job could not "
    "be done.";

}  // namespace topofile::cli
