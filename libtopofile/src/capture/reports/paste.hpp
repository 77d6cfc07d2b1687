#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Text as people paste it, and the small phrases that every report is made of.
namespace topofile::reports {

/// Never blank, and free of indentation, quotation marks of mail and ANSI codes. Tabs have become spaces.
struct Line {
    std::string_view text;
    std::uint32_t number = 0;
    /// No line end follows, so it may have been longer.
    bool open = false;
};

class Paste {
public:
    explicit Paste(std::string_view text) : rest_(text) {}

    /// Valid until the next call.
    [[nodiscard]] std::optional<Line> next();

private:
    void read_line();

    std::string_view rest_;
    std::string cleaned_;
    /// What is left of that after a fence.
    std::string_view unread_;
    bool open_ = false;
    std::uint32_t number_ = 0;
};

/// `Name: value`, both trimmed. A line without a colon has neither.
struct Pair {
    std::string_view name;
    std::string_view value;
};
[[nodiscard]] Pair pair_of(std::string_view line);

[[nodiscard]] inline bool holds(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }
/// The text after the first `label`, up to a blank, a comma or a bracket. Empty if there is no such label.
[[nodiscard]] std::string_view word_after(std::string_view text, std::string_view label);
/// For a word that is `prefix`, a number and `suffix`, such as `GPU3` or `16x`.
[[nodiscard]] std::optional<std::uint64_t> number_within(std::string_view word, std::string_view prefix,
                                                         std::string_view suffix = {});

}  // namespace topofile::reports
