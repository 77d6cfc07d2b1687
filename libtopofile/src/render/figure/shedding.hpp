#pragma once
#include "render/figure/outline.hpp"

/// What the detailed view does without, so as to fit a page.
namespace topofile::drawing {

/// The options with the kinds hidden that this much shedding leaves out.
[[nodiscard]] RenderOptions options_after(const RenderOptions& options, Shedding shedding);
/// Comes before folding.
void shed_parts(Outliner& outliner, Shedding shedding);
/// Comes after the captions, and says on the page what is gone.
void shed_words(Outliner& outliner, Shedding shedding);

}  // namespace topofile::drawing
