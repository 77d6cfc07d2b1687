#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <topofile/show.hpp>
#include <vector>

namespace topofile::outline {

/// From `bold` on, they are bold.
enum class Tone : std::uint8_t { normal, faint, bold, package, memory, gpu, nic, drive, cxl };

/// A piece of a line, which is broken only if it is wider than a line by itself.
struct Phrase {
    std::string text;
    Tone tone = Tone::normal;
    /// The blanks before it, unless it starts a line.
    unsigned gap = 2;
};

/// Adds phrases that commas separate.
void append_list(std::vector<Phrase>& phrases, std::span<const std::string> items, Tone tone = Tone::normal);

/// Text for a terminal, in the width, the characters and the colours that the options allow.
class Lines {
public:
    explicit Lines(const ShowOptions& options) : options_(options) {}

    /// `margin` stands before its first line, and `hanging` before the others.
    void add(std::span<const Phrase> phrases, std::string_view margin = "", std::string_view hanging = "  ");
    /// A title, and a list beside it from the column `indent`.
    void add_row(std::string title, unsigned indent, std::span<const std::string> items, Tone tone = Tone::normal);
    /// An empty line, if any other follows.
    void skip() { skips_ = !out_.empty(); }

    [[nodiscard]] bool fits(std::span<const Phrase> phrases, unsigned margin) const;
    [[nodiscard]] const std::string& text() const { return out_; }

private:
    [[nodiscard]] std::string spelled(std::string_view text) const;
    void write(std::string_view text, Tone tone);

    const ShowOptions& options_;
    std::string out_;
    bool skips_ = false;
};

}  // namespace topofile::outline
