#pragma once
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <topofile/capture.hpp>

/// `capture` for the inputs of `load`. `name` stands for the input in messages. Given `onto`,
/// they take only reports, and return that topology with what the reports add to it.
namespace topofile {

[[nodiscard]] Topology capture_archive(std::string_view bytes, const std::string& name, Diagnostics& warnings,
                                       const Topology* onto = nullptr, const CaptureOptions& options = {});
/// A folder, or an archive on disk.
[[nodiscard]] Topology capture_path(const std::filesystem::path& root, Diagnostics& warnings, const Topology* onto);
/// nullopt if the text holds no report. Throws Error for one that holds too little.
[[nodiscard]] std::optional<Topology> capture_text(std::string_view text, const std::string& name,
                                                   Diagnostics& warnings, const Topology* onto = nullptr);

[[nodiscard]] bool holds_reports(std::string_view text, const std::string& name);
[[noreturn]] void refuse_as_no_report(const std::string& name);

/// For tests: takes the folder `options.root` for this machine, so that the probes run programs.
[[nodiscard]] CaptureResult capture_as_live(const CaptureOptions& options, Diagnostics& warnings);

}  // namespace topofile
