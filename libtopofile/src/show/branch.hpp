#pragma once
#include <cstddef>
#include <cstdint>
#include <string>
#include <topofile/topology.hpp>
#include <vector>

/// The lines of a tree for the terminal, apart from what they say.
namespace topofile::outline {

enum class Tone : std::uint8_t { plain, package, memory, gpu, nic, drive, cxl };

/// One line, and the lines below it. Once folded, it stands for several siblings.
struct Branch {
    Tone tone = Tone::plain;
    /// A selector or, where there are `numbers`, the word before them.
    std::string label;
    CpuSet numbers;
    /// The selector of the last sibling that was folded in.
    std::string last_label;
    /// Siblings fold only if they are twins of which the same is said, and so are their children.
    std::uint64_t makeup = 0;
    std::vector<std::string> facts;
    /// What merely tells one sibling from the next.
    std::vector<std::string> names;
    CpuSet cpus;
    std::size_t count = 1;
    bool foldable = true;
    std::vector<Branch> children;

    /// Adds a fact, unless it is empty.
    void say(std::string fact);
};

/// A branch labelled with the object's selector, which says what a user called it.
[[nodiscard]] Branch branch_for(Object object, Tone tone);

/// Merges like siblings, at every level.
void fold(std::vector<Branch>& siblings);

/// Each of `roots` starts at the left margin.
[[nodiscard]] std::string print(const std::vector<Branch>& roots, bool color);

[[nodiscard]] std::string bold(std::string_view text, bool color);
[[nodiscard]] std::string faint(std::string_view text, bool color);

}  // namespace topofile::outline
