#pragma once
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
void probe_accel(Survey& survey);
void probe_cxl(Survey& survey);
void probe_dax(Survey& survey);
void probe_memory_tier(Survey& survey);

/// Fills `Survey::online` and the machine's CPU sets, which the probes rely on even where `cpu` is off.
void find_online_cpus(Survey& survey);

}  // namespace topofile::sysfs
