#pragma once
#include <string>
#include <topofile/diff.hpp>
#include <vector>

#include "cli/command.hpp"

/// The options that say what counts as a change, for every command that compares machines.
namespace topofile::cli {

/// `options`, then `--ignore`, `--ignore-attribute`, `--severity`, `--memory-tolerance` and `--config`.
[[nodiscard]] std::vector<Option> with_diff_rules(std::vector<Option> options);
/// What those options were given.
[[nodiscard]] DiffOptions diff_rules(const Arguments& arguments);
/// Throws Error, with the line of the config file that gave it, if a selector of those options is wrong for `golden`.
void vet_selector(const Arguments& arguments, const std::string& selector, const Topology& golden);
/// The config file that belongs to a golden file: `node.xml.conf` for `node.xml`, or else `topofile.conf` in its
/// folder. Empty if there is neither.
[[nodiscard]] std::string config_beside(const std::string& golden);

}  // namespace topofile::cli
