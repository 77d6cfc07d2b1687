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

void clean(std::string_view raw, std::string& cleaned) {
    cleaned.clear();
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

std::optional<Line> Paste::next() {
    while (!rest_.empty()) {
        const std::string_view raw(rest_.begin(),
                                   std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }));
        rest_.remove_prefix(raw.size());
        const bool open = rest_.empty();
        rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : open ? 0 : 1);
        ++number_;
        clean(raw, cleaned_);
        std::string_view text = trim(cleaned_);
        while (text.starts_with('>')) {
            text = trim(text.substr(1));
        }
        if (!text.empty()) {
            return Line{.text = text, .number = number_, .open = open};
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
