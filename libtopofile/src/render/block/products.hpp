#pragma once
#include <span>

#include "render/block/drafting.hpp"

namespace topofile::drawing::block {

/// The models of device in a diagram. The key says once what is usual for each, and a box says where it differs.
class Products {
public:
    /// Gives each branch its `product`, and adds to its `differences`.
    Products(Draft& draft, std::span<Branch* const> branches);

    /// Fabric NICs come first and rare products last, so that twins line up in their stacks.
    [[nodiscard]] std::size_t rank_of(const Branch& branch) const;
    /// Records that a box goes by the word for its sort. All must be recorded before any is marked.
    void note_sort(const Branch& branch, const std::string& word) { products_[branch.product].sort = word; }
    /// The word, with a star for each commoner product that goes by it too. The key will then start with that.
    std::string mark_of(const Branch& branch);
    /// Records that a box goes by a name of its own.
    void note_name(const Branch& branch, const std::string& name) { products_[branch.product].names.push_back(name); }
    void note_switch_above(const Branch& branch) { products_[branch.product].behind_switch += branch.copies; }
    /// Adds the entries of the products and of their links, and sets the width of each wire.
    void write_key(std::span<Branch* const> branches);

private:
    struct Product {
        Tone tone = Tone::other_device;
        Object example;
        std::string text;
        std::size_t cards = 0;
        std::size_t behind_switch = 0;
        Lead lead{};
        /// The rate of its ports.
        std::string rate{};
        std::vector<std::string> names{};
        std::string sort{};
        /// That with its stars.
        std::string word{};
    };

    void find_usual(Product& product, std::span<Branch* const> members);
    [[nodiscard]] bool has_entry(Tone tone) const;
    [[nodiscard]] std::string entry_of(const Product& product, bool has_rivals, bool with_link) const;

    Draft& draft_;
    std::vector<Product> products_;
};

}  // namespace topofile::drawing::block
