#pragma once
#include "render/figure/outline.hpp"

/// The caption of each sort of part. `write_captions` picks among them.
namespace topofile::drawing {

/// Also a CPU that is in no core.
void caption_core(const Outliner& outliner, Part& part);
/// A package, die, cluster, group or shared cache.
void caption_level(Part& part);
void caption_node(Part& part);
void caption_dimm(Part& part);

/// A host bridge, a PCI function or an OS device, with the label of its wire.
void caption_device(Part& part);
void caption_region(Part& part);

}  // namespace topofile::drawing
