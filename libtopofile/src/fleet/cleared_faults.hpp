#pragma once
#include <functional>
#include <string>
#include <topofile/history.hpp>
#include <vector>

namespace topofile::fleet {

[[nodiscard]] inline const std::string& when_of(const HistoryStep& step) {
    return step.captured.empty() ? step.file : step.captured;
}

/// Given the steps of a loss and of a gain: true if the same part of the machine went and came.
using IsBack = std::function<bool(const HistoryStep&, const Change&, const HistoryStep&, const Change&)>;

/// Given the steps of a fault and of its end: the changes from before the one to after the other.
using ChangesAcross = std::function<std::vector<Change>(const HistoryStep&, const HistoryStep&)>;

/// The diff takes a card that is back for as grave as one that is gone. Here it is good news, and each end says when
/// the other was. What came back worse than it went gets a change for that.
void mark_cleared(std::vector<HistoryStep>& steps, const MemoryTolerance& tolerance, const IsBack& is_back,
                  const ChangesAcross& changes_across);

}  // namespace topofile::fleet
