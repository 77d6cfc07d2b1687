#pragma once
#include <cstdint>
#include <optional>

#include "capture/survey.hpp"

/// The probes of `registry.cpp`, which says what each one reads.
namespace topofile::sysfs {

void probe_system(Survey& survey);
void probe_dmi(Survey& survey);
void probe_cpu(Survey& survey);
void probe_cache(Survey& survey);
void probe_cpu_kind(Survey& survey);
void probe_numa(Survey& survey);
void probe_hmat(Survey& survey);
void probe_dimm(Survey& survey);
void probe_cgroup(Survey& survey);
void probe_pci(Survey& survey);
void probe_pci_names(Survey& survey);
void probe_net(Survey& survey);
void probe_rdma(Survey& survey);
void probe_block(Survey& survey);
void probe_gpu(Survey& survey);
void probe_nvidia_smi(Survey& survey);
void probe_accel(Survey& survey);
void probe_cxl(Survey& survey);
void probe_dax(Survey& survey);
void probe_memory_tier(Survey& survey);
void probe_tuning(Survey& survey);
void probe_counters(Survey& survey);

/// Fills `Survey::online` and the machine's CPU sets, which the probes rely on even where `cpu` is off.
void find_online_cpus(Survey& survey);

/// Gives the functions the names of their slots, from `Survey::firmware_places`.
void label_slots(const Survey& survey);

/// Adds AMD GPUs' partitions, their render nodes and their xGMI links, from the topology of the amdkfd driver.
void read_kfd_topology(const Survey& survey);

/// Adds an `access` with the bandwidths and latencies in `figures`, if firmware gave any. The files count bandwidth in
/// `bandwidth_unit` bytes per second.
std::optional<ObjectBuilder> add_access(ObjectBuilder memory, const Dir& figures, std::uint64_t bandwidth_unit);

}  // namespace topofile::sysfs
