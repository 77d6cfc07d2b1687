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

/// The diff takes a card that is back for as grave as one that is gone. Here it is good news, and each end says when
/// the other was.
void mark_cleared(std::vector<HistoryStep>& steps, const MemoryTolerance& tolerance, const IsBack& is_back);

}  // namespace topofile::fleet
