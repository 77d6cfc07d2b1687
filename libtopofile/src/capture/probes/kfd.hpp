#pragma once
#include "capture/survey.hpp"

namespace topofile::sysfs {

/// Adds AMD GPUs' partitions, their render nodes and their xGMI links, from the topology of the amdkfd driver.
void read_kfd_topology(const Survey& survey);

}  // namespace topofile::sysfs
