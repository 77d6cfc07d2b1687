#include <fmt/format.h>
#include <topofile/version.hpp>

#include "cli/help.hpp"
#include "describe/describe.hpp"

namespace topofile::cli {
namespace {

std::string roff(std::string_view text) {
    std::string out;
    bool line_start = true;
    for (const char c : text) {
        if (line_start && c == '.') {
            out += "\\&";
        }
        line_start = c == '\n';
        switch (c) {
            case '\\':
                out += "\\e";
                break;
            case '-':
                out += "\\-";
                break;
            case '\'':
                out += "\\(aq";
                break;
            case '`':
                out += "\\(ga";
                break;
            default:
                out += c;
        }
    }
    return out;
}

std::string opening(std::string_view page, std::string_view summary, std::string_view usage,
                    std::string_view description) {
    return fmt::format(
        ".TH {0} 1 \"\" \"topofile {1}\"\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n{3}\n.SH DESCRIPTION\n{4}\n", roff(page),
        library_version(), roff(summary), roff(usage), roff(description));
}

std::string item(std::string_view term, std::string_view text) {
    return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(text));
}

}  // namespace

std::string program_manual(const Commands& commands) {
    std::string page =
        opening("topofile", program_summary, "topofile COMMAND [OPTIONS] ...", program_description) + ".SH COMMANDS\n";
    for (const DefinedCommand& defined : commands) {
        page += item(defined.name, fmt::format("{}; see topofile-{}(1).", defined.summary, defined.name));
    }
    return page + ".SH ENVIRONMENT\n" + item("NO_COLOR", "If it is set and not empty, output has no colours.") +
           item("SOURCE_DATE_EPOCH", "The capture time to record, in seconds since 1970.");
}

std::string command_manual(const DefinedCommand& defined) {
    const Command& command = defined.command;
    std::string page = opening(fmt::format("topofile-{}", defined.name), defined.summary,
                               fmt::format("topofile {} {}", defined.name, synopsis(command)), command.description);
    page += ".SH OPTIONS\n";
    for (const Option& option : command.options) {
        page += item(heading(option), explanation(option) + '.');
    }
    page += ".SH EXAMPLES\n";
    for (const Example& example : command.examples) {
        page += item(example.command, example.meaning);
    }
    return page + ".SH SEE ALSO\ntopofile(1)\n";
}

}  // namespace topofile::cli
