#pragma once
#include <map>
#include <string>
#include <topofile/topology.hpp>
#include <vector>

#include "cli/command.hpp"

namespace topofile::cli {

/// `options`, followed by `--config` and an option for each probe setting.
[[nodiscard]] std::vector<Option> with_probe_options(std::vector<Option> options);

/// The settings that were given, for `CaptureOptions::settings`. Throws Error for an unknown `TOPOFILE_PROBE_`
/// variable.
[[nodiscard]] std::map<std::string, std::string> given_probe_settings(const Arguments& arguments);

/// `options`, followed by those of the nvidia_smi probe, for a command that judges `live`.
[[nodiscard]] std::vector<Option> with_nvidia_smi_options(std::vector<Option> options);
/// `open_input`, which on `live` also runs nvidia-smi if those options say so, or else if it is `wanted`.
[[nodiscard]] Topology open_with_nvidia_smi(const std::string& input, const Arguments& arguments, bool wanted);

/// The library leaves this probe off unless it is asked.
inline constexpr const char* nvidia_smi_probe = "nvidia_smi";

}  // namespace topofile::cli
