#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/lists.hpp"
#include "locality/place/job.hpp"
#include "locality/place/resources.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/network.hpp"

namespace topofile {
namespace locality {
namespace {

class Variables {
public:
    void set(std::string_view name, std::string value) { entry(name) = std::move(value); }
    /// Adds to a list.
    void append(std::string_view name, std::string_view item) {
        std::string& list = entry(name);
        list.append(list.empty() ? "" : ",").append(item);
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

/// What the runtime calls these GPUs outside any device cgroup.
std::vector<std::string> own_names(GpuRuntime runtime, const std::vector<Object>& gpus, const GpuNames& names,
                                   Variables& variables, Diagnostics& notes) {
    const bool assumed = names.find(gpus.front())->assumed;
    // amdkfd's numbers hold on every node of a kind, where a UUID holds on one. CUDA's do not hold at all.
    const bool by_uuid = (runtime == GpuRuntime::cuda || (runtime == GpuRuntime::rocm && assumed)) &&
                         std::ranges::none_of(gpus, [&](Object gpu) { return names.find(gpu)->uuid.empty(); });
    if (runtime == GpuRuntime::cuda) {
        // NVML counts in PCI order, so its numbers need the order too.
        variables.set("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    } else if (runtime == GpuRuntime::level_zero) {
        if (assumed) {
            variables.set("ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1");
        }
        // By default each stack of a card would count as a device.
        variables.set("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE");
    } else if (assumed && !by_uuid) {
        note_once(notes,
                  "the file has neither amdkfd's order nor a UUID for each GPU, so the numbers in "
                  "ROCR_VISIBLE_DEVICES are a guess; a capture of the machine records the order");
    }
    return mapped(gpus, [&](Object gpu) { return by_uuid ? names.find(gpu)->uuid : names.find(gpu)->number; });
}

/// The inherited entries that fall to a rank.
std::vector<std::string> share_of(const Grant& grant, const std::vector<Object>& gpus, std::uint32_t rank,
                                  std::uint32_t ranks) {
    std::vector<std::string> entries;
    for (std::size_t place = 0; place < grant.strangers.size(); ++place) {
        if (place % ranks == rank % grant.strangers.size()) {
            entries.push_back(grant.strangers[place]);
        }
    }
    std::set<std::string> known;
    for (const Object gpu : gpus) {
        if (const auto found = grant.entries.find(gpu.index()); found != grant.entries.end()) {
            std::ranges::copy_if(found->second, std::back_inserter(entries),
                                 [&](const std::string& entry) { return known.insert(entry).second; });
        }
    }
    return entries;
}

void add_gpus(const Rank& rank, const Job& job, Variables& variables, Diagnostics& notes) {
    std::map<GpuRuntime, std::vector<Object>> by_runtime;
    for (const Object gpu : rank.gpus) {
        if (const GpuNames::Name* const name = job.names.find(gpu)) {
            by_runtime[name->runtime].push_back(gpu);
        } else {
            note_once(notes, fmt::format("no variable selects the {}: it is not NVIDIA's, AMD's or Intel's",
                                         product_name(gpu)));
        }
    }
    for (const auto& [runtime, counted] : job.names.counted()) {
        static const Grant everything;
        const auto& grants = job.grants.by_runtime;
        const Grant& grant = grants.contains(runtime) ? grants.at(runtime) : everything;
        const std::vector<Object>& gpus = by_runtime[runtime];
        if (grant.per_rank) {
            continue;
        }
        std::vector<std::string> entries = share_of(grant, gpus, rank.rank, job.ranks);
        if (entries.empty() && !gpus.empty()) {
            entries = own_names(runtime, gpus, job.names, variables, notes);
        }
        if (entries.empty()) {
            continue;
        }
        for (const Variable& setting : grant.settings) {
            variables.set(setting.name, setting.value);
        }
        variables.set(visibility_variable(runtime), fmt::format("{}", fmt::join(entries, ",")));
        for (const std::string& follower : grant.followers) {
            variables.set(follower, fmt::format("{}", fmt::join(first_indexes(entries.size()), ",")));
        }
    }
}

struct PortName {
    /// `mlx5_0:1` or `eth0`
    std::string text;
    bool rdma = false;
};

std::vector<PortName> port_names(Object nic) {
    std::vector<PortName> names;
    for (const Object port : working_ports(nic)) {
        const Object device = port.kind() == Kind::port ? *port.parent() : port;
        if (const auto name = device.get(attr::name); name && device.kind() == Kind::rdma) {
            names.push_back({.text = fmt::format("{}:{}", *name, port.get(attr::id).value_or(1)), .rdma = true});
        } else if (name) {
            names.push_back({.text = std::string(*name)});
        }
    }
    return names;
}

void add_own_nics(const Rank& rank, Variables& variables) {
    for (const Object nic : rank.nics) {
        for (const PortName& port : port_names(nic)) {
            variables.append("UCX_NET_DEVICES", port.text);
        }
        for (const Object slingshot : children_of_kind(nic, Kind::cxi)) {
            if (const auto name = slingshot.get(attr::name)) {
                variables.append("FI_CXI_DEVICE_NAME", *name);
            }
        }
    }
}

}  // namespace

void offer_to_nccl(std::span<const Object> nics, Job& job) {
    struct List {
        std::string_view variable;
        /// NCCL reads no further.
        std::size_t most = 0;
        std::vector<std::string> names;
    };
    List verbs{.variable = "NCCL_IB_HCA", .most = 32};
    List sockets{.variable = "NCCL_SOCKET_IFNAME", .most = 16};
    for (const Object nic : nics) {
        for (const PortName& port : port_names(nic)) {
            (port.rdma ? verbs : sockets).names.push_back(port.text);
        }
    }
    for (const List& list : {verbs, sockets}) {
        if (list.names.size() > list.most) {
            job.nccl_notes.push_back({.message = fmt::format("{} is not set: NCCL reads {} names, and the job has {}",
                                                             list.variable, list.most, list.names.size())});
        } else if (!list.names.empty()) {
            // A leading = asks for exact names: mlx5_1 would else match mlx5_10 too.
            job.nccl_variables.push_back(
                {.name = std::string(list.variable), .value = fmt::format("={}", fmt::join(list.names, ","))});
        }
    }
}

std::vector<Variable> environment_of(const Rank& rank, const Job& job, Diagnostics& notes) {
    Variables variables;
    add_openmp(rank, variables);
    if (job.gpu_variables) {
        add_gpus(rank, job, variables, notes);
    }
    if (job.nic_variables) {
        add_own_nics(rank, variables);
        for (const Variable& variable : job.nccl_variables) {
            variables.set(variable.name, variable.value);
        }
        for (const Diagnostic& note : job.nccl_notes) {
            note_once(notes, note.message);
        }
    }
    return std::move(variables).take();
}

}  // namespace locality

std::vector<Variable> abi2::rank_environment(const Topology& topology, const Rank& rank, Diagnostics& notes) {
    const auto job = locality::job_of(topology, rank);
    for (const Diagnostic& note : job->notes) {
        locality::note_once(notes, note.message);
    }
    return locality::environment_of(rank, *job, notes);
}

}  // namespace topofile
