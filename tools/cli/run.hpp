#pragma once
#include <functional>
#include <span>
#include <string_view>

namespace topofile::cli {

/// Runs the named command with the words that follow it. `invocation` is how help and errors name it.
[[nodiscard]] int run_command(std::string_view name, std::string_view invocation, std::span<char* const> words);

/// Prints the program's and the format's versions.
[[nodiscard]] int print_version(std::string_view program);

/// Runs a program's whole job, and turns any exception into one line and `exit_trouble`.
[[nodiscard]] int guarded(const std::function<int()>& job) noexcept;

}  // namespace topofile::cli
