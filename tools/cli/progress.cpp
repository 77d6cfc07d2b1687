#include "cli/progress.hpp"

#include <cstdio>
#include <fmt/format.h>
#include <unistd.h>

namespace topofile::cli {

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
    if (drawn_at_ > 0) {
        std::fputs("\r\033[K", stderr);
    }
}

std::function<void(std::size_t, std::size_t)> ProgressBar::counting(std::string_view things) {
    return [this, things](std::size_t done, std::size_t all) {
        constexpr std::size_t width = 40;
        if (on_terminal_ && (done == 1 || done > drawn_at_ + all / 200)) {
            drawn_at_ = done;
            const std::string bar(width * done / all, '#');
            std::fputs(fmt::format("\r[{:{}}] {} of {} {}\033[K", bar, width, done, all, things).c_str(), stderr);
        }
    };
}

}  // namespace topofile::cli
