#pragma once
#include <map>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace topofile::cli {

/// `options`, followed by `--config` and an option for each probe setting.
[[nodiscard]] std::vector<Option> with_probe_options(std::vector<Option> options);

/// The settings that were given, for `CaptureOptions::settings`. Throws Error for an unknown `TOPOFILE_PROBE_`
/// variable.
[[nodiscard]] std::map<std::string, std::string> given_probe_settings(const Arguments& arguments);

}  // namespace topofile::cli
