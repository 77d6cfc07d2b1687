#include "format/xml_document.hpp"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace topofile {
namespace {

// A fragment keeps text outside the root, which pugixml would otherwise drop without a word.
constexpr unsigned parse_options = pugi::parse_default | pugi::parse_fragment | pugi::parse_doctype;

// pugixml spends up to 64 bytes on each of these, so they are counted before it runs.
constexpr std::size_t most_tags_and_attributes = 8 * limits::objects;

bool is_plain_byte(char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\r' || c == '\t'; }

struct Survey {
    std::size_t markup = 0;
    std::size_t odd_bytes = 0;
};

Survey survey(std::string_view text) {
    // Blocks of a fixed size with small counters are what the compiler vectorises.
    constexpr std::size_t block = 128;
    Survey total;
    const auto count = [&total](const char* bytes, std::size_t size) {
        std::uint8_t markup = 0;
        std::uint8_t odd = 0;
        for (std::size_t i = 0; i < size; ++i) {
            const auto c = static_cast<std::uint8_t>(bytes[i]);
            markup += static_cast<std::uint8_t>((c == '<') | (c == '='));
            odd += static_cast<std::uint8_t>((static_cast<std::uint8_t>(c - ' ') > '~' - ' ') & (c != '\n') &
                                             (c != '\r') & (c != '\t'));
        }
        total.markup += markup;
        total.odd_bytes += odd;
    };
    for (; text.size() >= block; text.remove_prefix(block)) {
        count(text.data(), block);
    }
    count(text.data(), text.size());
    return total;
}

void check_bytes(std::string_view text, bool is_utf8, Problems& problems) {
    const auto control =
        std::ranges::find_if(text, [](char c) { return static_cast<unsigned char>(c) < ' ' && !is_plain_byte(c); });
    if (control != text.end()) {
        problems.fail(ErrorCode::bad_syntax, static_cast<Offset>(control - text.begin()),
                      fmt::format("the control character {:#04x} is not allowed in XML", static_cast<int>(*control)));
    }
    if (const auto broken = is_utf8 ? find_broken_utf8(text) : std::nullopt) {
        problems.fail(ErrorCode::bad_syntax, static_cast<Offset>(*broken), "this is not UTF-8; save the file as UTF-8");
    }
}

[[noreturn]] void report_syntax(const pugi::xml_parse_result& result, std::string_view text, Problems& problems) {
    const auto at = std::min(static_cast<std::size_t>(result.offset), text.size());
    if (const std::size_t marker = text.find("\n<<<<<<< "); marker != std::string_view::npos) {
        problems.fail(ErrorCode::bad_syntax, static_cast<Offset>(marker + 1), "a merge conflict is left in the file");
    }
    const bool ran_out = text.find('<', at + 1) == std::string_view::npos &&
                         (!trim(text).ends_with('>') || trim(text.substr(at)).size() <= 1);
    problems.fail(ErrorCode::bad_syntax, static_cast<Offset>(at),
                  ran_out ? "the file is cut off: it ends in the middle of the XML"
                          : fmt::format("malformed XML: {}", to_lower(result.description())));
}

void check_top_level(const pugi::xml_document& document, Problems& problems) {
    bool seen_root = false;
    for (const pugi::xml_node node : document.children()) {
        const auto at = static_cast<Offset>(node.offset_debug());
        if (node.type() == pugi::node_doctype) {
            if (std::strstr(node.value(), "<!ENTITY") != nullptr) {
                problems.fail(ErrorCode::bad_syntax, at, "the file declares XML entities, which are not supported");
            }
        } else if (node.type() != pugi::node_element) {
            problems.fail(
                ErrorCode::bad_syntax, at,
                fmt::format("text {} the XML: {}", seen_root ? "after" : "before", in_quotes(trim(node.value()))));
        } else if (std::exchange(seen_root, true)) {
            problems.fail(ErrorCode::bad_syntax, at - 1,
                          "a second root element; the file holds more than one document");
        }
    }
    if (!seen_root) {
        problems.fail(ErrorCode::bad_syntax, no_offset, "the file holds no XML element");
    }
}

class ElementChecker {
public:
    explicit ElementChecker(Problems& problems) : problems_(problems) {}

    /// Returns how many elements there are.
    std::size_t check(pugi::xml_node element, std::size_t depth) {
        // The formats wrap their objects in up to three more levels.
        if (depth > limits::nesting + 3) {
            problems_.fail(ErrorCode::limit, XmlDocument::offset_of(element),
                           fmt::format("nested deeper than the limit of {} levels", limits::nesting));
        }
        check_attributes(element);
        std::size_t count = 1;
        for (pugi::xml_node child = element.first_child(); child; child = child.next_sibling()) {
            count += child.type() == pugi::node_element ? check(child, depth + 1) : 0;
        }
        return count;
    }

private:
    void check_attributes(pugi::xml_node element) {
        constexpr std::size_t most = 512;
        names_.clear();
        for (pugi::xml_attribute attribute = element.first_attribute();; attribute = attribute.next_attribute()) {
            // Past the last, the name is empty. That saves a call for each.
            const char* const name = attribute.name();
            if (*name == '\0') {
                return;
            }
            const auto same = [name](const char* earlier) {
                return earlier[0] == name[0] && earlier[1] == name[1] && std::strcmp(earlier, name) == 0;
            };
            if (std::any_of(names_.begin(), names_.end(), same)) {
                problems_.fail(ErrorCode::bad_syntax, XmlDocument::offset_of(element, attribute),
                               fmt::format("the attribute {} appears twice", in_quotes(name)));
            }
            names_.push_back(name);
            if (names_.size() > most) {
                problems_.fail(ErrorCode::limit, XmlDocument::offset_of(element),
                               fmt::format("more than the limit of {} attributes on one element", most));
            }
        }
    }

    Problems& problems_;
    std::vector<const char*> names_;
};

}  // namespace

XmlDocument::XmlDocument(std::string_view text, Problems& problems) {
    const Survey found = survey(text);
    if (found.markup > most_tags_and_attributes) {
        problems.fail(ErrorCode::limit, no_offset,
                      fmt::format("more than the limit of {} tags and attributes", most_tags_and_attributes));
    }
    const pugi::xml_parse_result result = document_.load_buffer(text.data(), text.size(), parse_options);
    if (found.odd_bytes > 0) {
        check_bytes(text, result.encoding == pugi::encoding_utf8, problems);
    }
    if (!result) {
        report_syntax(result, text, problems);
    }
    check_top_level(document_, problems);
    element_count_ = ElementChecker(problems).check(root(), 1);
}

Offset XmlDocument::offset_of(pugi::xml_node element) { return static_cast<Offset>(element.offset_debug() - 1); }

Offset XmlDocument::offset_of(pugi::xml_node element, pugi::xml_attribute attribute) {
    // Both names lie where they stood in the parser's copy of the text.
    return attribute ? static_cast<Offset>(element.offset_debug() + (attribute.name() - element.name()))
                     : offset_of(element);
}

}  // namespace topofile
