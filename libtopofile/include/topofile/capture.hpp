#pragma once
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <topofile/diagnostics.hpp>
#include <topofile/export.h>
#include <topofile/growth.hpp>
#include <topofile/report.hpp>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile {

/// A copy without what identifies the machine, and without imported text that might.
[[nodiscard]] TOPOFILE_API Topology anonymize(const Topology& topology);

/// A probe's on/off switch, or one of its parameters.
struct ProbeSetting {
    enum class Type : std::uint8_t { on_off, number, file };

    /// `pci` for the switch, and `pci.wake` for a parameter.
    std::string name;
    Type type = Type::on_off;
    std::string fallback;
    std::string help;
};

/// Every probe's switch followed by its parameters, in the order that the probes run.
[[nodiscard]] TOPOFILE_API std::vector<ProbeSetting> probe_settings();

/// Lists the probes, with the values that `settings` give them, as text or JSON. Throws Error for a bad setting.
[[nodiscard]] TOPOFILE_API std::string format_probes(const std::map<std::string, std::string>& settings,
                                                     ReportFormat format);

TOPOFILE_INLINE
namespace abi2 {
struct CaptureOptions {
    /// A folder or a tar archive that holds `sys` and `proc`. Empty is this machine, and `-` an archive on standard
    /// input.
    std::filesystem::path root;
    /// Values by `ProbeSetting::name`, such as `{"pci.wake", "on"}`.
    std::map<std::string, std::string> settings;
    /// Leaves out what identifies the machine, from the snapshot too.
    bool anonymize = false;
    /// Fills `CaptureResult::snapshot`.
    bool snapshot = false;
    /// In seconds; 0 waits for ever. What has not answered by then is `unread`. The reading is then done by other
    /// threads, and one that is stuck in the kernel stays behind, which keeps the process from ending.
    double timeout = 0;
    /// Is given each line of `CaptureResult::log` as it comes about, maybe by another thread.
    std::function<void(const std::string&)> progress{};
    detail::Room room{};
};

struct CaptureResult {
    Topology topology;
    /// Known even where `topology` is anonymous. Empty if the root gives none.
    std::string host_name;
    /// A plain tar archive of the files that were read. Capturing it gives the same topology.
    std::string snapshot;
    /// A line for each probe: what it did, and how long it took.
    std::vector<std::string> log;
    detail::Room room{};
};

/// Reads a machine from sysfs and procfs. A garbled file or a failed probe is noted in `warnings`, and the rest is
/// kept. Throws Error for a bad setting, and for a root that is unreadable or holds no sysfs.
[[nodiscard]] TOPOFILE_API Topology capture(const CaptureOptions& options, Diagnostics& warnings);

/// `capture`, with what a bug report needs.
[[nodiscard]] TOPOFILE_API CaptureResult capture_in_detail(const CaptureOptions& options, Diagnostics& warnings);

/// `load`, with these options where the input is `live`, a folder or an archive. Their `root` is not used.
[[nodiscard]] TOPOFILE_API Topology load_with(const std::string& input, const CaptureOptions& options,
                                              Diagnostics& warnings);

}  // namespace abi2
}  // namespace topofile
