#include "cli/config_file.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <topofile/io.hpp>

namespace topofile::cli {
namespace {

/// All that Unicode counts as one. A comment would hide the setting behind any that is missed.
constexpr std::array<std::string_view, 8> line_ends{"\r\n", "\n", "\r", "\v", "\f", "\xC2\x85", "\u2028", "\u2029"};

std::string_view without_blanks(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// Removes the first line from `text`, and returns it without its end.
std::string_view take_line(std::string_view& text) {
    // Files that were joined have a byte-order mark in the middle.
    if (constexpr std::string_view mark = "\uFEFF"; text.starts_with(mark)) {
        text.remove_prefix(mark.size());
    }
    const std::string_view all = text;
    for (; !text.empty(); text.remove_prefix(1)) {
        for (const std::string_view end : line_ends) {
            if (text.starts_with(end)) {
                const std::string_view line = all.substr(0, all.size() - text.size());
                text.remove_prefix(end.size());
                return line;
            }
        }
    }
    return all;
}

/// The length of the string that starts `text`, with its quotes; all of `text` if it is never closed.
std::size_t string_length(std::string_view text) {
    std::size_t end = text.find(text.front(), 1);
    while (end != std::string_view::npos && text[end - 1] == '\\') {
        end = text.find(text.front(), end + 1);
    }
    return end != std::string_view::npos ? end + 1 : text.size();
}

/// The line without its comment, and with the plain blanks that CLI11 needs. `depth` follows its brackets.
std::string content_of(std::string_view line, int& depth) {
    const auto is_among = [](char c, std::string_view set) { return set.find(c) != std::string_view::npos; };
    constexpr std::string_view no_break_space = "\u00A0";
    std::string content;
    line = without_blanks(line);
    while (!line.empty() && !line.starts_with('#') && !(content.empty() && line.starts_with(';'))) {
        // An apostrophe inside a word starts no string.
        if (is_among(line.front(), "\"'`") && (content.empty() || is_among(content.back(), " \t=[,"))) {
            const std::size_t length = string_length(line);
            content += line.substr(0, length);
            line.remove_prefix(length);
            line = without_blanks(line).starts_with(',') ? without_blanks(line) : line;
        } else if (line.starts_with(no_break_space)) {
            content += content.empty() ? "" : " ";
            line.remove_prefix(no_break_space.size());
        } else {
            depth += static_cast<int>(line.front() == '[') - static_cast<int>(line.front() == ']');
            content += line.front();
            line.remove_prefix(1);
        }
    }
    return std::string(without_blanks(content));
}

bool starts_list(std::string_view line) {
    const std::size_t equals = line.find('=');
    return equals != std::string_view::npos && without_blanks(line.substr(equals + 1)).starts_with('[');
}

}  // namespace

std::vector<Location> Statement::locate(const std::vector<std::string>& values) const {
    std::vector<Location> found;
    std::size_t from = lines.size() > 1 ? text.find('[') : std::string::npos;
    auto line = lines.begin();
    for (const std::string& value : values) {
        // A value with escapes is not there as it reads. It and the rest get the line that was reached.
        from = text.find(value, from);
        if (from != std::string::npos) {
            line = std::prev(std::ranges::upper_bound(lines, from, {}, &Line::offset));
            from += value.size();
        }
        found.push_back(line->where);
    }
    return found;
}

std::vector<Statement> read_statements(const std::string& file) {
    const std::string whole = read_file_text(file);
    std::string_view rest = whole;
    std::vector<Statement> statements;
    std::string section;
    // The brackets that a list has left open.
    int depth = 0;
    for (Location where{.file = file == "-" ? "standard input" : file, .line = 1}; !rest.empty(); ++where.line) {
        const std::string_view line = take_line(rest);
        if (line.find('\0') != std::string_view::npos) {
            throw Error(ErrorCode::bad_syntax, where, "this is binary data, or text that is damaged");
        }
        const bool goes_on = depth > 0;
        const std::string content = content_of(line, depth);
        if (!goes_on) {
            depth = starts_list(content) ? depth : 0;
        }
        if (!goes_on && content.starts_with('[') && content.ends_with(']')) {
            section = content;
        } else if (!content.empty()) {
            Statement& statement = goes_on ? statements.back() : statements.emplace_back(Statement{.section = section});
            statement.lines.push_back({.offset = statement.text.size(), .where = where});
            statement.text += content;
        }
        depth = std::max(depth, 0);
    }
    if (depth > 0) {
        throw Error(ErrorCode::bad_syntax, statements.back().lines.front().where, "this list has no closing ]");
    }
    return statements;
}

}  // namespace topofile::cli
