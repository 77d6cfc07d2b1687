#pragma once
#include <cstddef>

#include "format/nccl/element.hpp"

/// What NCCL's and RCCL's parsers have room for.
namespace topofile::nccl {

inline constexpr std::size_t most_attributes = 16;
inline constexpr std::size_t longest_string = 253;

/// Leaves out the `<cpu>` elements without devices if their room is needed. Throws Error if the file still does not
/// fit.
void fit_to_parser(Element& system, bool rccl);

}  // namespace topofile::nccl
