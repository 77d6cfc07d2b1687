#include "base/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fmt/format.h>
#include <numeric>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace topofile {
namespace {

constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == '\0'; }

template <class Number, class... Base>
std::optional<Number> parse_whole_text(std::string_view text, Base... base) {
    Number value{};
    const char* const end = text.data() + text.size();
    const auto [stop, status] = std::from_chars(text.data(), end, value, base...);
    return status == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

struct Character {
    unsigned code = 0;
    /// 0 if the bytes are not UTF-8.
    std::size_t length = 0;
};

Character first_character(std::string_view text) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code = 0;
    return rapidjson::UTF8<>::Decode(stream, &code) ? Character{code, stream.Tell()} : Character{};
}

/// Controls, what XML forbids, and the marks that reorder a terminal's line.
bool is_unsafe(unsigned code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    while (!text.empty() && is_blank(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_blank(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::vector<std::string_view> words(std::string_view text) {
    std::vector<std::string_view> found;
    for (text = trim(text); !text.empty(); text = trim(text.substr(found.back().size()))) {
        found.emplace_back(text.begin(), std::find_if(text.begin(), text.end(), is_blank));
    }
    return found;
}

std::string to_lower(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        if (c >= 'A' && c <= 'Z') {
            c = static_cast<char>(c - 'A' + 'a');
        }
    }
    return lower;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) { return parse_whole_text<std::uint64_t>(text); }

std::optional<std::int64_t> parse_signed(std::string_view text) { return parse_whole_text<std::int64_t>(text); }

std::optional<std::uint64_t> parse_hex(std::string_view text) {
    if (text.starts_with("0x") || text.starts_with("0X")) {
        text.remove_prefix(2);
    }
    return parse_whole_text<std::uint64_t>(text, 16);
}

std::optional<double> parse_real(std::string_view text) {
    const auto value = parse_whole_text<double>(text);
    return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<std::size_t> find_broken_utf8(std::string_view text) {
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t length =
            static_cast<unsigned char>(text[at]) < 0x80 ? 1 : first_character(text.substr(at)).length;
        if (length == 0) {
            return at;
        }
        at += length;
    }
    return std::nullopt;
}

std::string printable(std::string_view text, LineBreaks breaks) {
    if (std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; })) {
        return std::string(text);
    }
    std::string safe;
    while (!text.empty()) {
        const auto [code, length] = first_character(text);
        if (code == '\t' || code == '\n' || code == '\r') {
            safe += breaks == LineBreaks::keep ? text.front() : ' ';
        } else {
            safe += length == 0 || is_unsafe(code) ? replacement_character : text.substr(0, length);
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return safe;
}

std::string in_quotes(std::string_view text) {
    constexpr std::size_t longest = 60;
    return fmt::format("\"{}{}\"", printable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

void append_xml_escaped(std::string& out, std::string_view text) {
    for (const char c : text) {
        switch (c) {
            case '&':
                out += "&amp;";
                break;
            case '<':
                out += "&lt;";
                break;
            case '>':
                out += "&gt;";
                break;
            case '"':
                out += "&quot;";
                break;
            case '\t':
            case '\n':
            case '\r':
                out += fmt::format("&#{};", static_cast<int>(c));
                break;
            default:
                out += c;
        }
    }
}

std::string xml_escaped(std::string_view text) {
    std::string out;
    append_xml_escaped(out, text);
    return out;
}

std::string count_of(std::uint64_t count, std::string_view noun, std::string_view plural) {
    if (count == 1) {
        return fmt::format("1 {}", noun);
    }
    return plural.empty() ? fmt::format("{} {}s", count, noun) : fmt::format("{} {}", count, plural);
}

std::string slot_phrase(std::string_view name, std::string_view noun) {
    const bool needs_noun = !name.empty() && to_lower(name).find("slot") == std::string::npos;
    return needs_noun ? fmt::format("{} {}", noun, name) : std::string(name);
}

std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates) {
    constexpr std::size_t longest_compared = 64;
    const std::string typed = to_lower(word.substr(0, longest_compared));
    std::size_t least = typed.size() > 4 ? 3 : 2;
    std::string_view best;
    for (const std::string_view candidate : candidates) {
        const std::size_t distance = edit_distance(typed, to_lower(candidate.substr(0, longest_compared)));
        if (distance < least) {
            least = distance;
            best = candidate;
        }
    }
    return best.empty() ? "" : fmt::format("; did you mean {}?", in_quotes(best));
}

std::string list_of(std::span<const std::string> items, std::size_t most) {
    const auto shown = items.first(std::min(items.size(), most));
    std::string text = fmt::to_string(fmt::join(shown, ", "));
    return shown.size() == items.size() ? text : fmt::format("{} and {} more", text, items.size() - shown.size());
}

}  // namespace topofile
