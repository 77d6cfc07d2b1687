#include "capture/reports/paste.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace topofile::reports {
namespace {

constexpr char escape = '\x1b';
/// What a web page makes of a run of spaces.
constexpr std::string_view no_break_space = "\xc2\xa0";
/// Files that were joined keep theirs.
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// The length of the control sequence that `text` starts with, by ECMA-48.
std::size_t escape_length(std::string_view text) {
    const std::string_view opener = text.substr(1, 1);
    for (std::size_t at = opener == "[" || opener == "]" ? 2 : 1; at < text.size(); ++at) {
        if (opener == "]" && (text[at] == '\a' || text[at] == escape)) {
            return text[at] == '\a' ? at + 1 : at;
        }
        if (opener != "]" && text[at] >= (opener == "[" ? '@' : '0')) {
            return at + 1;
        }
    }
    return text.size();
}

/// Where the first fence of Markdown or Jira starts and ends. Chat programs put one on the same line as the output.
std::pair<std::size_t, std::size_t> find_fence(std::string_view text) {
    constexpr std::size_t longest_tag = 80;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '`' && text[at] != '{') {
            continue;
        }
        const std::string_view rest = text.substr(at, longest_tag);
        if (rest.starts_with("```")) {
            return {at, at + 3};
        }
        if ((rest.starts_with("{code") || rest.starts_with("{noformat")) && holds(rest, "}")) {
            return {at, at + rest.find('}') + 1};
        }
    }
    return {text.size(), text.size()};
}

void clean(std::string_view raw, std::string& cleaned) {
    const std::string_view plain(raw.begin(),
                                 std::ranges::find_if(raw, [](char c) { return c == escape || (c & 0x80) != 0; }));
    cleaned = plain;
    std::ranges::replace(cleaned, '\t', ' ');
    raw.remove_prefix(plain.size());
    for (std::size_t taken = 1; !raw.empty(); raw.remove_prefix(std::exchange(taken, 1))) {
        if (raw.front() == escape) {
            taken = escape_length(raw);
        } else if (raw.starts_with(no_break_space) || raw.starts_with(byte_order_mark)) {
            taken = raw.starts_with(no_break_space) ? no_break_space.size() : byte_order_mark.size();
            cleaned += ' ';
        } else {
            cleaned += raw.front() == '\t' ? ' ' : raw.front();
        }
    }
}

}  // namespace

void Paste::read_line() {
    const std::string_view raw(rest_.begin(),
                               std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }));
    rest_.remove_prefix(raw.size());
    open_ = rest_.empty();
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : open_ ? 0 : 1);
    ++number_;
    clean(raw, cleaned_);
    unread_ = cleaned_;
}

std::optional<Line> Paste::next() {
    while (!rest_.empty() || !unread_.empty()) {
        if (unread_.empty()) {
            read_line();
        }
        const auto [start, end] = find_fence(unread_);
        std::string_view text = trim(unread_.substr(0, start));
        unread_.remove_prefix(end);
        while (text.starts_with('>')) {
            text = trim(text.substr(1));
        }
        if (!text.empty()) {
            return Line{.text = text, .number = number_, .open = open_ && start == end};
        }
    }
    return std::nullopt;
}

Pair pair_of(std::string_view line) {
    const std::size_t colon = line.find(':');
    return colon != line.npos ? Pair{trim(line.substr(0, colon)), trim(line.substr(colon + 1))} : Pair{};
}

std::string_view word_after(std::string_view text, std::string_view label) {
    const std::size_t at = text.find(label);
    const std::string_view rest = at != text.npos ? trim(text.substr(at + label.size())) : std::string_view();
    return rest.substr(0, rest.find_first_of(" ,()[]"));
}

std::optional<std::uint64_t> number_within(std::string_view word, std::string_view prefix, std::string_view suffix) {
    if (word.size() < prefix.size() + suffix.size() || !word.starts_with(prefix) || !word.ends_with(suffix)) {
        return std::nullopt;
    }
    return parse_unsigned(trim(word.substr(prefix.size(), word.size() - prefix.size() - suffix.size())));
}

}  // namespace topofile::reports
