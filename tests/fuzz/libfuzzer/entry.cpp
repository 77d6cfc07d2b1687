// libFuzzer's entry point. One program serves all targets; FUZZ_TARGET picks one.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <stdexcept>
#include <string>

#include "fuzz/targets.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace {

const topofile::fuzz::Target& chosen_target() {
    const char* const name = std::getenv("FUZZ_TARGET");
    const auto targets = topofile::fuzz::targets();
    const auto found = std::ranges::find(targets, name != nullptr ? name : "", &topofile::fuzz::Target::name);
    if (found == targets.end()) {
        throw std::invalid_argument("FUZZ_TARGET names no target");
    }
    return *found;
}

struct Span {
    std::size_t at = 0;
    std::size_t size = 0;
};

/// The text after an `opening` that is picked at random, up to the next of `closing`.
Span pick_span(std::string_view text, std::string_view opening, std::string_view closing, std::minstd_rand& random) {
    const std::size_t found = text.find(opening, random() % (text.size() + 1));
    const std::size_t at = found != std::string_view::npos ? found + opening.size() : text.size();
    return {at, std::min(text.find_first_of(closing, at), text.size()) - at};
}

/// Changing bytes at random seldom gets past the syntax, so this changes whole lines, names and values.
void edit(std::string& text, std::minstd_rand& random) {
    constexpr std::array<std::string_view, 12> edge_values{
        "", "0", "1", "2", "-1", "255", "65535", "4294967296", "18446744073709551615", "0x0", "0xffffffff", "machine"};
    const bool json = text.starts_with('{');
    const auto pick = [&](unsigned sort) {
        if (sort == 0) {
            return pick_span(text, "\n", "\n", random);
        }
        return sort == 1 ? pick_span(text, json ? "\"kind\": \"" : "<", " \"/>", random)
                         : pick_span(text, json ? ": \"" : "=\"", "\"", random);
    };
    const unsigned sort = random() % 4;
    const Span from = pick(sort);
    const Span to = pick(sort);
    const std::string other = text.substr(from.at, from.size);
    if (sort == 0 && random() % 2 == 0) {
        text.erase(to.at, to.size);
    } else if (sort == 0) {
        text.insert(to.at, other + '\n');
    } else {
        text.replace(to.at, to.size, sort == 3 ? edge_values[random() % edge_values.size()] : other);
    }
}

/// A report is lines of words, so this copies and drops lines, and swaps words.
void edit_report(std::string& text, std::minstd_rand& random) {
    const bool whole_line = random() % 2 == 0;
    const Span from = whole_line ? pick_span(text, "\n", "\n", random) : pick_span(text, " ", " \t\n,", random);
    const Span to = whole_line ? pick_span(text, "\n", "\n", random) : pick_span(text, " ", " \t\n,", random);
    text.replace(to.at, random() % 2 == 0 ? to.size : 0, text.substr(from.at, from.size) + (whole_line ? "\n" : ""));
}

/// Most of a tar archive is padding, or under a checksum. This changes the first bytes after a member's header.
void edit_member(std::span<std::uint8_t> archive, std::string_view text, std::minstd_rand& random) {
    constexpr std::size_t magic_to_content = 512 - 257;
    const Span magic = pick_span(text, "ustar", "", random);
    const std::size_t content = magic.at - std::string_view("ustar").size() + magic_to_content;
    if (content < text.size() && text[content] != '\0' && !text.substr(content).starts_with("sys/")) {
        const std::size_t size = std::min(text.find('\0', content), text.size()) - content;
        const std::size_t kept = LLVMFuzzerMutate(&archive[content], size, size);
        std::ranges::fill(archive.subspan(content + kept, size - kept), '\n');
    }
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
    std::minstd_rand random(seed);
    std::string text(data, data + size);
    if (text.find("ustar") == 257 && random() % 4 != 0) {
        for (int edits = 0; edits < 8; ++edits) {
            edit_member({data, size}, text, random);
        }
        return size;
    }
    if (!text.starts_with('<') && !text.starts_with('{') && text.find('\n') != std::string::npos && random() % 2 == 0) {
        edit_report(text, random);
        return text.copy(reinterpret_cast<char*>(data), room);
    }
    if (!(text.starts_with('<') || text.starts_with('{')) || random() % 4 == 0) {
        return LLVMFuzzerMutate(data, size, room);
    }
    edit(text, random);
    return text.copy(reinterpret_cast<char*>(data), room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const topofile::fuzz::Target& target = chosen_target();
    target.feed({reinterpret_cast<const char*>(data), size});
    return 0;
}
