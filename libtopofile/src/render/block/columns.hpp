#pragma once
#include <span>
#include <vector>

#include "render/block/diagram.hpp"

/// Deals the devices to columns. No wire can then cross anything: each runs down its own column, and a switch spans
/// the columns of what hangs from it.
namespace topofile::drawing::block {

/// Leaves, one below the other.
using Stack = std::vector<Branch*>;

/// What stands between the wires of two GPUs.
struct Between {
    Stack stack{};
    /// The stack hangs from the left GPU's wire, and not from the right one's.
    bool from_left = false;
    /// A leaf of the domain around both, above the stack.
    Branch* guest = nullptr;
    Face* guest_hub = nullptr;

    [[nodiscard]] bool empty() const { return stack.empty() && guest == nullptr; }
};

/// A GPU, a stack, or a GPU with a stack beside its wire.
struct Column {
    /// Where its wire starts.
    Face* hub = nullptr;
    Branch* end = nullptr;
    Stack stack{};
    /// Between it and the column before.
    Between before{};

    int need = 0;
    int x = 0;
    int width = 0;
    int wire = 0;
};

/// A switch over the columns from `first` up to `last`, in the row `depth`.
struct Span {
    Branch* pill = nullptr;
    Face* hub = nullptr;
    std::size_t first = 0;
    std::size_t last = 0;
    std::size_t depth = 0;
};

/// A site with its columns. Those of its inner sites run from `first` up to `own`, and its own from there up to `last`.
struct Plot {
    Site* site = nullptr;
    std::vector<Plot> inner{};
    std::size_t first = 0;
    std::size_t own = 0;
    std::size_t last = 0;
    /// It lies in the left half of the picture, which mirrors the right.
    bool on_left = false;
    int need = 0;
};

struct Columns {
    std::vector<Plot> hosts;
    std::optional<Plot> bus;
    std::vector<Column> columns;
    std::vector<Span> spans;
    /// A small machine has its GPU and its other devices in one row.
    bool one_row = false;

    /// Those below a row of hosts.
    [[nodiscard]] std::span<Column> below(std::span<const Plot> tier) {
        return std::span(columns).subspan(tier.front().first,
                                          (bus ? bus->last : tier.back().last) - tier.front().first);
    }
};

[[nodiscard]] Columns make_columns(Diagram& diagram, const Economy& economy);

}  // namespace topofile::drawing::block
