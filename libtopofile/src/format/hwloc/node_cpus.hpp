#pragma once
#include <vector>

#include "model/builder.hpp"

namespace topofile::hwloc {

/// A NUMA node, and the CPUs of the object that hwloc hangs it on.
struct AttachedNode {
    ObjectBuilder node;
    CpuSet cpus;
};

/// hwloc does not say whether a node holds its CPUs or is merely near them. This gives each CPU to one node as
/// `cpus`, and to the others as `local_cpus`: ordinary memory comes before HBM, then the node with the fewest CPUs,
/// then the first. Other kinds of memory hold none. A node that has `cpus` already keeps them.
void share_out_cpus(std::vector<AttachedNode> nodes);

}  // namespace topofile::hwloc
