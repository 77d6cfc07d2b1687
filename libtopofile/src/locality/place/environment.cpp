#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "locality/place/gpu_runtime.hpp"
#include "model/devices.hpp"
#include "model/network.hpp"

namespace topofile {
namespace locality {
namespace {

struct RuntimeVariables {
    std::string_view visible;
    /// What makes the runtime count in PCI order, if anything does.
    std::string_view order;
    std::string_view pci_order;
};
/// In the order of GpuRuntime.
constexpr std::array<RuntimeVariables, 3> runtime_variables{{
    {.visible = "CUDA_VISIBLE_DEVICES", .order = "CUDA_DEVICE_ORDER", .pci_order = "PCI_BUS_ID"},
    {.visible = "ROCR_VISIBLE_DEVICES"},
    {.visible = "ZE_AFFINITY_MASK", .order = "ZE_ENABLE_PCI_ID_DEVICE_ORDER", .pci_order = "1"},
}};

class Variables {
public:
    void set(std::string_view name, std::string value) { entry(name) = std::move(value); }
    /// Adds to a list. `start` comes before its first item.
    void append(std::string_view name, std::string_view item, std::string_view start = {}) {
        std::string& list = entry(name);
        list.append(list.empty() ? start : ",").append(item);
    }
    [[nodiscard]] std::vector<Variable> take() && { return std::move(all_); }

private:
    std::string& entry(std::string_view name) {
        const auto known = std::ranges::find(all_, name, &Variable::name);
        return known != all_.end() ? known->value : all_.emplace_back(Variable{.name = std::string(name)}).value;
    }

    std::vector<Variable> all_;
};

void add_openmp(const Rank& rank, Variables& variables) {
    CpuSet own;
    for (const Object core : rank.cores) {
        own |= core.cpus();
    }
    variables.set("OMP_NUM_THREADS", std::to_string(rank.threads));
    if (own.includes(rank.cpus)) {
        variables.set("OMP_PLACES", rank.threads > rank.cores.size() ? "threads" : "cores");
        variables.set("OMP_PROC_BIND", "spread");
    } else {
        // Ranks with the same wide mask would all pin their threads to the same cores.
        variables.set("OMP_PROC_BIND", "false");
    }
}

void add_gpu(const GpuNames::Name& name, Variables& variables, Diagnostics& notes) {
    const RuntimeVariables& runtime = runtime_variables.at(static_cast<std::size_t>(name.runtime));
    // NVML counts in PCI order, so its numbers need the order too.
    if (!runtime.order.empty() && (name.positional || name.runtime == GpuRuntime::cuda)) {
        variables.set(runtime.order, std::string(runtime.pci_order));
    } else if (name.positional) {
        note_once(notes, "the file has no UUIDs or rsmi names for the GPUs; ROCR_VISIBLE_DEVICES assumes PCI order");
    }
    if (name.runtime == GpuRuntime::level_zero && name.id.find('.') != std::string::npos) {
        variables.set("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE");
    }
    variables.append(runtime.visible, name.id);
}

void add_nic(Object nic, Variables& variables) {
    // To NCCL, a leading = asks for exact names: mlx5_1 would else match mlx5_10 too.
    for (const Object port : working_ports(nic)) {
        const Object device = port.kind() == Kind::port ? *port.parent() : port;
        const auto name = device.get(attr::name);
        if (name && device.kind() == Kind::rdma) {
            const std::string with_port = fmt::format("{}:{}", *name, port.get(attr::id).value_or(1));
            variables.append("UCX_NET_DEVICES", with_port);
            variables.append("NCCL_IB_HCA", with_port, "=");
        } else if (name) {
            variables.append("UCX_NET_DEVICES", *name);
            variables.append("NCCL_SOCKET_IFNAME", *name, "=");
        }
    }
    for (const Object slingshot : children_of_kind(nic, Kind::cxi)) {
        if (const auto name = slingshot.get(attr::name)) {
            variables.append("FI_CXI_DEVICE_NAME", *name);
        }
    }
}

}  // namespace

std::vector<Variable> environment_of(const Rank& rank, const GpuNames& names, Diagnostics& notes) {
    Variables variables;
    add_openmp(rank, variables);
    for (const Object gpu : rank.gpus) {
        if (const GpuNames::Name* const name = names.find(gpu)) {
            add_gpu(*name, variables, notes);
        } else {
            note_once(notes,
                      fmt::format("no variable selects {}: it is not NVIDIA's, AMD's or Intel's", gpu.selector()));
        }
    }
    for (const Object nic : rank.nics) {
        add_nic(nic, variables);
    }
    return std::move(variables).take();
}

}  // namespace locality

std::vector<Variable> abi2::rank_environment(const Topology& topology, const Rank& rank, Diagnostics& notes) {
    return locality::environment_of(rank, locality::GpuNames(topology), notes);
}

}  // namespace topofile
