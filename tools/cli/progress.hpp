#pragma once
#include <cstddef>
#include <functional>
#include <string_view>

namespace topofile::cli {

/// Drawn on standard error if that is a terminal, and wiped at the end.
class ProgressBar {
public:
    ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    /// A callback that draws `120 of 300 nodes`, for the `things` "nodes".
    [[nodiscard]] std::function<void(std::size_t done, std::size_t all)> counting(std::string_view things);

private:
    bool on_terminal_;
    std::size_t drawn_at_ = 0;
};

}  // namespace topofile::cli
