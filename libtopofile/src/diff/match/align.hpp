#pragma once
#include <functional>

#include "diff/match/match.hpp"

/// Pairing things that no paired parent tells apart. They may be identical, some may be gone, and all may have new bus
/// numbers; what is left to go by is locality, serial numbers, and how their neighbours' addresses shifted.
namespace topofile::diffing {

/// What a host bridge or a PCI function looks like.
struct Likeness {
    /// What stays when cards come and go: a function's product, or the ports of a host bridge.
    std::function<Trait(Object)> sort;
    /// That, and everything below it.
    std::function<Trait(Object)> shape;
};

/// Each side's objects come in address order.
void align_host_bridges(Match& match, BothSides<Candidates::Group> bridges, const Likeness& likeness);
/// Pairs only functions of one sort, but those wherever they are.
void align_functions(Match& match, BothSides<Candidates::Group> functions, const Likeness& likeness);

/// For what that leaves where no bridges tell a card's place. Here the sort is a function's role.
void align_replacements(Match& match, BothSides<Candidates::Group> functions, const Likeness& likeness);

}  // namespace topofile::diffing
