#include "cli/console.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fmt/format.h>
#include <span>
#include <sys/ioctl.h>
#include <topofile/io.hpp>
#include <unistd.h>

namespace topofile::cli {
namespace {

/// GitHub's runner passes over all of Unicode's white space before it looks for a command.
bool is_only_indent(std::string_view text) {
    constexpr auto blanks = std::to_array<std::string_view>(
        {" ",      "\t",     "\u00A0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005",
         "\u2006", "\u2007", "\u2008", "\u2009", "\u200A", "\u200B", "\u202F", "\u205F", "\u3000", "\uFEFF"});
    for (;;) {
        const auto* const blank =
            std::ranges::find_if(blanks, [&](std::string_view one) { return text.starts_with(one); });
        if (blank == blanks.end()) {
            return text.empty();
        }
        text.remove_prefix(blank->size());
    }
}

}  // namespace

std::string defused(std::string_view text) {
    std::string safe;
    safe.reserve(text.size());
    for (std::size_t at = text.find("::"); at != std::string_view::npos; at = text.find("::")) {
        const std::size_t start = text.find_last_of("\r\n", at) + 1;
        const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
        safe.append(text.substr(0, at)).append(is_only_indent(text.substr(start, at - start)) ? "\\" : "");
        safe.append(text.substr(at, end - at));
        text.remove_prefix(end);
    }
    return safe.append(text);
}

void print(std::string_view text) { write_file("-", defused(text)); }

void print(std::string_view report, ReportFormat format) {
    write_file("-", format == ReportFormat::github ? std::string(report) : defused(report));
}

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
