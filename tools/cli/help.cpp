#include "cli/help.hpp"

#include <fmt/format.h>

namespace topofile::cli {
namespace {

constexpr std::size_t line_width = 100;

/// Breaks text at spaces. The first line is taken to start at column `indent` already.
std::string wrap(std::string_view text, std::size_t indent) {
    std::string out;
    for (;;) {
        std::size_t end = std::min(text.find('\n'), text.size());
        if (end > line_width - indent) {
            end = std::min(end, text.rfind(' ', line_width - indent));
        }
        out.append(text.substr(0, end)).append("\n");
        if (end == text.size()) {
            return out;
        }
        text.remove_prefix(end + 1);
        out.append(text.starts_with('\n') ? 0 : indent, ' ');
    }
}

std::string table_row(std::string_view left, std::string_view right, std::size_t column) {
    const std::string start = fmt::format("  {}  ", left);
    const std::string gap =
        start.size() <= column ? std::string(column - start.size(), ' ') : '\n' + std::string(column, ' ');
    return (start.size() <= column ? start : start.substr(0, start.size() - 2)) + gap + wrap(right, column);
}

}  // namespace

std::string synopsis(const Command& command) {
    std::string text = "[OPTIONS]";
    std::string required_options;
    for (const Option& option : command.options) {
        if (!option.name.starts_with('-')) {
            const std::string word = option.name + (option.repeats ? "..." : "");
            text += option.required ? fmt::format(" {}", word) : fmt::format(" [{}]", word);
        } else if (option.required) {
            required_options +=
                fmt::format(" {} {}", option.letter.empty() ? option.name : option.letter, option.value);
        }
    }
    return text + required_options;
}

std::string heading(const Option& option) {
    return fmt::format("{}{}{}{}{}", option.letter, option.letter.empty() ? "" : ", ", option.name,
                       option.value.empty() ? "" : " ", option.value);
}

std::string explanation(const Option& option) {
    std::string text = option.help;
    if (text.ends_with('.')) {
        text.pop_back();
    }
    if (!option.choices.empty()) {
        text += fmt::format(": {}{}", fmt::join(option.choices, ", "), option.or_file ? ", or a file" : "");
    }
    std::vector<std::string> notes;
    if (!option.fallback.empty()) {
        notes.push_back("default: " + option.fallback);
    }
    if (option.repeats && option.name.starts_with('-')) {
        notes.emplace_back("may repeat");
    }
    if (!option.environment.empty()) {
        notes.push_back("or set " + option.environment);
    }
    return notes.empty() ? text : fmt::format("{} ({})", text, fmt::join(notes, "; "));
}

std::string command_help(std::string_view invocation, const Registration& entry, const Command& command) {
    constexpr std::size_t column = 28;
    std::string text = fmt::format("{}\n\nUsage: {} {}\n\n{}\n", entry.summary, invocation, synopsis(command),
                                   wrap(command.description, 0));
    for (const Option& option : command.options) {
        text += table_row(heading(option), explanation(option), column);
    }
    text += table_row("-h, --help", "Print this help", column) + "\nExamples:\n";
    for (const Example& example : command.examples) {
        text += fmt::format("  {}\n      {}", example.command, wrap(example.meaning, 6));
    }
    return text;
}

std::string program_help() {
    constexpr std::size_t column = 13;
    std::string text = fmt::format("{}\n\nUsage: topofile COMMAND [OPTIONS] ...\n\n", program_summary);
    for (const Registration* entry : registered_commands()) {
        text += table_row(entry->name, entry->summary, column);
    }
    return text + '\n' + wrap(program_description, 0) +
           "\nExamples:\n"
           "  topofile capture -o golden.xml\n"
           "  topofile diff golden.xml live\n"
           "  topofile render golden.xml -o node.svg\n"
           "\n`topofile COMMAND --help` explains one command, and `topofile --version` prints the versions.\n";
}

}  // namespace topofile::cli
