#pragma once
#include <map>
#include <optional>
#include <string>
#include <topofile/check.hpp>
#include <vector>

#include "cli/command.hpp"

/// The options that say what counts as a finding, for every command that runs the health rules.
namespace topofile::cli {

/// `options`, then `--skip` and `--waive`.
[[nodiscard]] std::vector<Option> with_policy_options(std::vector<Option> options);
/// `--spec`
[[nodiscard]] Option spec_option();
/// What those options, `--ignore` and `--severity` were given.
[[nodiscard]] CheckOptions check_options(const Arguments& arguments);

/// `--severity` names attributes for the diff, and rules for the health check.
enum class Weighed : std::uint8_t { attributes, rules };
/// The settings for one of the two. Those for the other are passed over if the command has both, or a config file gave
/// them. Throws Error for the rest.
[[nodiscard]] std::map<std::string, std::optional<Severity>> severities_of(const Arguments& arguments, Weighed wanted);
/// Throws Error if there is no such attribute. A selector and a dot may come before it.
void try_attribute(const std::string& attribute);

}  // namespace topofile::cli
