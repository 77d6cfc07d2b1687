#pragma once
#include <string>
#include <topofile/export.h>
#include <topofile/fleet.hpp>
#include <topofile/growth.hpp>
#include <topofile/report.hpp>
#include <vector>

namespace topofile {

TOPOFILE_INLINE
namespace abi2 {
/// One capture, and what changed since the one before.
struct HistoryStep {
    /// Without its folder.
    std::string file;
    /// Empty if the file does not say.
    std::string captured;
    /// Those of `diff`, and the parts that were swapped.
    std::vector<Change> changes;
    detail::Room room{};
};

struct History {
    /// Oldest first. The first has no changes.
    std::vector<HistoryStep> steps;
    std::vector<UnreadableFile> unreadable;
    detail::Room room{};
};

/// Orders the captures of one machine by their time or, unless all have one, by name. Of the options, it takes `rules`,
/// `threads` and those for progress. Throws Error if no capture can be read, or an option is wrong.
[[nodiscard]] TOPOFILE_API History read_history(const std::vector<std::string>& paths,
                                                const FleetOptions& options = {});

/// As JSON, or else as text.
[[nodiscard]] TOPOFILE_API std::string format_report(const History& history, const ReportOptions& options);

}  // namespace abi2
}  // namespace topofile
