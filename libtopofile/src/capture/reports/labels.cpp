#include "capture/reports/labels.hpp"

#include <fmt/format.h>
#include <map>

#include "base/text.hpp"
#include "capture/reports/scanner.hpp"
#include "capture/source/fields.hpp"

namespace topofile::reports {
namespace {

/// Prose may put a word before a line or two that it quotes.
constexpr std::size_t fewest_labelled_lines = 3;

struct LabelUse {
    std::size_t lines = 0;
    /// The first line after it that starts a report, and its number.
    std::string start;
    std::uint32_t number = 0;
};

/// Empty unless the line starts with one word, a colon and a blank.
std::string_view label_of(std::string_view line) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    const std::string_view rest = line.substr(word.size());
    // The lines of a hex dump are many, and have their offsets there.
    const bool is_dump = rest.size() > 6 && rest[3] == ' ' && rest[6] == ' ' && parse_hex(rest.substr(1, 2));
    return word.ends_with(':') && !is_dump ? word.substr(0, word.size() - 1) : "";
}

}  // namespace

std::set<std::string_view> labels_in(std::string_view text, const std::string& file) {
    std::map<std::string_view, LabelUse> uses;
    for (std::uint32_t number = 1; !text.empty(); ++number) {
        const std::string_view line = sysfs::take_line(text);
        const std::string_view label = label_of(line);
        if (label.empty()) {
            continue;
        }
        LabelUse& use = uses[label];
        ++use.lines;
        Paste rest(line.substr(label.size() + 1));
        if (const auto bare = use.start.empty() ? rest.next() : std::nullopt; bare && starts_a_report(bare->text)) {
            use.start = fmt::to_string(fmt::join(words(bare->text), " "));
            use.number = number;
        }
    }
    std::set<std::string_view> labels;
    // One command starts alike on every host, where the files or programs of one host do not.
    std::map<std::string_view, std::string_view> by_start;
    for (const auto& [label, use] : uses) {
        if (use.start.empty() || use.lines < fewest_labelled_lines) {
            continue;
        }
        if (const auto [other, is_new] = by_start.emplace(use.start, label); !is_new) {
            refuse_other_machine(
                {.file = file, .line = use.number, .column = 1},
                fmt::format("there are lines of {} and of {}", in_quotes(other->second), in_quotes(label)));
        }
        labels.insert(label);
    }
    return labels;
}

}  // namespace topofile::reports
