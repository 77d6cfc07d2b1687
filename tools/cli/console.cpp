#include "cli/console.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fmt/format.h>
#include <span>
#include <sys/ioctl.h>
#include <topofile/io.hpp>
#include <unistd.h>

namespace topofile::cli {

void print(std::string_view text) { write_file("-", text); }

void note(std::string_view line) {
    const std::string safe = to_string(Diagnostic{.message = std::string(line)});
    std::fputs(fmt::format("{}: {}\n", program_invocation_short_name, safe).c_str(), stderr);
}

void print_warnings(const Diagnostics& warnings) {
    constexpr std::size_t most = 20;
    for (const Diagnostic& warning : std::span(warnings).first(std::min(most, warnings.size()))) {
        note(fmt::format("{}: {}", warning.severity == Severity::info ? "note" : "warning", to_string(warning)));
    }
    if (warnings.size() > most) {
        note(fmt::format("and {} more warnings; `topofile validate` lists them all", warnings.size() - most));
    }
}

bool use_color() {
    const char* const refusal = std::getenv("NO_COLOR");
    const char* const terminal = std::getenv("TERM");
    return ::isatty(STDOUT_FILENO) != 0 && (refusal == nullptr || *refusal == '\0') &&
           (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::optional<unsigned> terminal_width() {
    constexpr unsigned long widest = 10'000;
    const char* const stated = std::getenv("COLUMNS");
    if (const unsigned long columns = stated != nullptr ? std::strtoul(stated, nullptr, 10) : 0; columns > 0) {
        return static_cast<unsigned>(std::min(columns, widest));
    }
    winsize size{};
    return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? std::optional<unsigned>(size.ws_col)
                                                                             : std::nullopt;
}

}  // namespace topofile::cli
