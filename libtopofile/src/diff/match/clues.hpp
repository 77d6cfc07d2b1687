#pragma once
#include <functional>

#include "diff/match/match.hpp"

/// Names that tell identical hardware apart on a sibling machine too, where serial numbers cannot. Each function gives
/// a trait that two objects share if they hold a name that nothing else holds, and no other name speaks against it.
namespace topofile::diffing {

/// Two objects are compared only if this is equal.
using ClueScope = std::function<Trait(Object)>;

/// By firmware's names for slots and on-board devices.
[[nodiscard]] Candidates::TraitOf by_firmware_names(const Match& match, BothSides<Candidates::Group> objects,
                                                    const ClueScope& scope);
/// By the OS names that a lost device cannot have handed down to the next one.
[[nodiscard]] Candidates::TraitOf by_lasting_os_names(const Match& match, BothSides<Candidates::Group> objects,
                                                      const ClueScope& scope);

}  // namespace topofile::diffing
