#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <topofile/topology.hpp>
#include <vector>

#include "model/likeness.hpp"
#include "show/lines.hpp"

/// The lines of a tree for the terminal, apart from what they say.
namespace topofile::outline {

/// One line, and the lines below it. Once folded, it stands for several siblings.
struct Branch {
    Tone tone = Tone::bold;
    /// A selector or, where there are `numbers`, the word before them.
    std::string label;
    CpuSet numbers;
    /// The selector of the last sibling that was folded in.
    std::string last_label;
    /// The PCI selector of a device that goes by its number. A folded line has none.
    std::string address;
    /// Siblings fold only if these are twins of which the same is said, and so are their children.
    std::vector<Object> objects;
    std::uint64_t makeup = 0;
    /// Gives the first fact, where that may differ a little among the objects.
    std::string (*measure)(std::span<const Object>) = nullptr;
    std::vector<std::string> facts;
    /// What merely tells one sibling from the next.
    std::vector<std::string> names;
    std::vector<std::string> slots;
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
void fold(std::vector<Branch>& siblings, const Likeness& likeness);

/// Each of `roots` starts at the left margin.
void print(const std::vector<Branch>& roots, Lines& lines);

/// Where the lines of several devices of one model would be too wide, takes from them what they have in common, until
/// they fit. Returns a branch for each such model, which says that once.
[[nodiscard]] std::vector<Branch> take_common_facts(std::vector<Branch>& roots, const Lines& lines);

}  // namespace topofile::outline
