#pragma once
#include <any>
#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <topofile/diagnostics.hpp>
#include <vector>

#include "capture/source/folder.hpp"

/// Reads a folder in which any call may block for good.
///
/// A thread runs the job, and notes each answer that it gets. If it stalls, another starts the job afresh from those
/// notes, takes the call for failed, and reads on. The first is still waited for until the deadline, as a slow answer
/// is better than none.
namespace topofile::sysfs {

using Deadline = std::chrono::steady_clock::time_point;

/// What a call throws once the deadline has passed.
struct TimeIsUp : Error {
    using Error::Error;
};

/// One run of the job.
class Attempt {
public:
    virtual ~Attempt() = default;

    [[nodiscard]] virtual std::unique_ptr<Folder> open_root() = 0;
    /// The paths that it has taken for missing so far, because they did not answer.
    [[nodiscard]] virtual const std::vector<std::string>& unanswered() const = 0;
    [[nodiscard]] virtual Deadline deadline() const = 0;
    /// Passes a line on, unless an earlier attempt has.
    virtual void tell(const std::string& line) = 0;
};

/// Returns or throws what the best attempt did. `open` gives the folder that messages call `root`. It and `job` may
/// outlive the call, and `job` must ask the same whenever it gets the same answers. `progress` is not called after the
/// return.
[[nodiscard]] std::any run_watched(const std::filesystem::path& root, std::function<std::unique_ptr<Folder>()> open,
                                   double seconds, std::function<std::any(Attempt&)> job,
                                   std::function<void(const std::string&)> progress);

}  // namespace topofile::sysfs
