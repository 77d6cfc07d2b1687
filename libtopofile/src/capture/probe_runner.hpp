#pragma once
#include <set>
#include <string>

#include "base/problems.hpp"
#include "capture/source/snapshot.hpp"
#include "capture/survey.hpp"

namespace topofile::reports {
class ReportedMachine;
}

namespace topofile::sysfs {

class Attempt;

/// Runs the registry's probes over one root, and records what each could not read.
class ProbeRunner {
public:
    /// `reported` and `attempt` may be null.
    ProbeRunner(Survey& survey, const reports::ReportedMachine* reported, const Attempt* attempt, Problems& problems)
        : survey_(survey), reported_(reported), attempt_(attempt), problems_(problems) {}

    /// Returns its line for the log.
    std::string run(const Probe& probe);

    /// After the last probe: marks what did not answer, now or when the snapshot that is being read was made.
    void mark_unanswered(const SnapshotNotes& replayed);

private:
    [[nodiscard]] std::optional<std::string> reason_to_skip(const Probe& probe) const;
    std::string guarded(const Probe& probe);

    Survey& survey_;
    const reports::ReportedMachine* reported_;
    const Attempt* attempt_;
    Problems& problems_;
    std::set<std::string_view> finished_;
    decltype(SnapshotNotes::unanswered) unanswered_;
    std::size_t paths_taken_ = 0;
};

}  // namespace topofile::sysfs
