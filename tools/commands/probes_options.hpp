#pragma once
#include <map>
#include <string>
#include <topofile/capture.hpp>
#include <topofile/topology.hpp>
#include <vector>

#include "cli/command.hpp"

namespace topofile::cli {

/// `options`, followed by `--config` and an option for each probe setting.
[[nodiscard]] std::vector<Option> with_probe_options(std::vector<Option> options);

/// The settings that were given, for `CaptureOptions::settings`. Throws Error for an unknown `TOPOFILE_PROBE_`
/// variable.
[[nodiscard]] std::map<std::string, std::string> given_probe_settings(const Arguments& arguments);

/// `options`, followed by `--timeout` and `--verbose`.
[[nodiscard]] std::vector<Option> with_timeout_options(std::vector<Option> options);

/// Applies those two. `reads_folder` if the input is this machine or a folder, where a read may block.
void limit_time(CaptureOptions& options, const Arguments& arguments, bool reads_folder);

/// `options`, followed by those two and by those of the nvidia_smi probe, for a command that judges `live`.
[[nodiscard]] std::vector<Option> with_live_options(std::vector<Option> options);

/// What a command wants beyond what every input gives.
struct Extras {
    /// On `live`, unless the options say otherwise.
    bool nvidia_smi = false;
    bool counters = false;
};

/// `open_input` with those options.
[[nodiscard]] Topology open_to_judge(const std::string& input, const Arguments& arguments, Extras extras);

/// The library leaves these probes off unless it is asked.
inline constexpr const char* counters_probe = "counters";
inline constexpr const char* nvidia_smi_probe = "nvidia_smi";

}  // namespace topofile::cli
