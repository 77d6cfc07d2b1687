// Slurm's gres.conf.
#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>
#include <topofile/placement.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "locality/distance/gpu_links.hpp"
#include "locality/place/core_numbers.hpp"
#include "locality/place/job.hpp"
#include "locality/refuse.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"
#include "model/sources.hpp"

namespace topofile {
namespace locality {
namespace {

/// Slurm's limit on the device files of one node.
constexpr std::size_t most_gres_files = 1024;

/// As Slurm spells a model that it detects: in lower case, with underscores between the words.
std::string type_of(Object gpu) {
    std::string name = to_lower(product_name(function_of(gpu)));
    constexpr std::string_view kept = "abcdefghijklmnopqrstuvwxyz0123456789-.";
    std::ranges::replace_if(
        name, [&](char letter) { return kept.find(letter) == std::string_view::npos; }, ' ');
    return fmt::format("{}", fmt::join(words(name), "_"));
}

/// The CPUs of each thing that Slurm takes for a socket.
std::vector<CpuSet> sockets_of(const Topology& topology, CpuLevel level) {
    if (level > CpuLevel::l3) {
        refuse("Slurm takes a package, a NUMA node or an L3 cache for a socket");
    }
    std::map<std::optional<std::uint32_t>, CpuSet> by_holder;
    for (const Core& core : cores_in_logical_order(topology)) {
        const auto holder = core.holder(level);
        if (!holder && level == CpuLevel::l3) {
            refuse(fmt::format("an L3 cache cannot be the socket: the file records none around {}",
                               core.object.selector()));
        }
        by_holder[holder ? std::optional(holder->index()) : std::nullopt] |= core.cpus;
    }
    return mapped(by_holder, [](const auto& entry) { return entry.second; });
}

/// The device files of the GPUs. Those that have to be assumed are free ones.
class DeviceFiles {
public:
    DeviceFiles(const GpuNames& names, std::span<const Object> gpus, Diagnostics& notes)
        : names_(names), notes_(notes) {
        for (const Object gpu : gpus) {
            if (const auto minor = recorded_minor(gpu)) {
                taken_.emplace(is_nvidias(gpu), *minor);
            }
        }
    }

    /// Ask in the order of the runtime's numbers.
    std::string of(Object gpu) {
        const auto recorded = recorded_minor(gpu);
        if (is_nvidias(gpu)) {
            if (!recorded) {
                note_once(
                    notes_,
                    "the numbers of /dev/nvidia* are assumed to follow PCI order; nvidia-smi -q shows the real ones");
            }
            return fmt::format("/dev/nvidia{}", recorded ? *recorded : first_free(true, 0));
        }
        if (!recorded) {
            note_once(notes_,
                      "the file does not name every render node; the others are assumed to follow from renderD128");
        }
        return fmt::format("/dev/dri/renderD{}", recorded ? *recorded : assumed_render_node(gpu));
    }

private:
    static constexpr std::uint64_t first_render_node = 128;
    /// amdgpu keeps this many for each GPU that can be partitioned.
    static constexpr std::uint64_t nodes_for_partitions = 8;

    [[nodiscard]] bool is_nvidias(Object gpu) const {
        const GpuNames::Name* const name = names_.find(compute_devices(gpu).front());
        return name && name->runtime == GpuRuntime::cuda;
    }

    static std::size_t place_among_partitions(Object gpu) {
        const std::vector<Object> parts = partitions_of(function_of(gpu));
        return gpu.kind() == Kind::pci ? 0 : static_cast<std::size_t>(std::ranges::find(parts, gpu) - parts.begin());
    }

    [[nodiscard]] std::optional<std::uint64_t> recorded_minor(Object gpu) const {
        if (gpu.get(attr::device_minor) || is_nvidias(gpu)) {
            return gpu.get(attr::device_minor);
        }
        for (const Object view : children_of_kind(gpu, Kind::compute)) {
            if (const auto minor = view.get(attr::device_minor)) {
                return minor;
            }
        }
        const std::vector<std::uint64_t> minors = render_minors(function_of(gpu));
        const std::size_t place = place_among_partitions(gpu);
        return place < minors.size() ? std::optional(minors[place]) : std::nullopt;
    }

    std::uint64_t assumed_render_node(Object gpu) {
        const Object function = function_of(gpu);
        const auto [first, is_new] = first_nodes_.try_emplace(function.index());
        if (const std::vector<std::uint64_t> minors = render_minors(function); is_new && !minors.empty()) {
            first->second = minors.front();
        } else if (is_new) {
            first->second = first_free(false, first_render_node);
        }
        for (std::uint64_t spare = 0; can_be_partitioned(function) && spare < nodes_for_partitions; ++spare) {
            taken_.emplace(false, first->second + spare);
        }
        return first->second + place_among_partitions(gpu);
    }

    std::uint64_t first_free(bool nvidias, std::uint64_t minor) {
        while (!taken_.emplace(nvidias, minor).second) {
            ++minor;
        }
        return minor;
    }

    const GpuNames& names_;
    Diagnostics& notes_;
    /// Whether it is of `/dev/nvidia`, and the number.
    std::set<std::pair<bool, std::uint64_t>> taken_;
    /// By `Object::index` of the function.
    std::map<std::uint32_t, std::uint64_t> first_nodes_;
};

/// The links to each of `gpus`, with -1 for itself.
std::string links_of(Object gpu, std::span<const Object> gpus, const GpuLinks& links) {
    const auto count_to = [&](Object other) -> std::string {
        if (function_of(gpu) == function_of(other)) {
            return gpu == other ? "-1" : "1";
        }
        constexpr std::uint64_t most = 1023;
        return std::to_string(std::min(links.count_between(function_of(gpu), function_of(other)), most));
    };
    return fmt::format("{}", fmt::join(mapped(gpus, count_to), ","));
}

void note_doubts(const Topology& topology, std::span<const Object> gpus, const GpuNames& names, const GpuLinks& links,
                 Diagnostics& notes) {
    if (gpus.empty()) {
        note_once(notes, "the machine has no GPUs, so gres.conf needs no lines");
    } else if (is_unread(topology.machine(), "disallowed")) {
        note_once(notes, "the file lacks the cores outside its cgroup, so Slurm may count the cores otherwise");
    } else if (const CpuSet& offline = offline_cpus_of(topology.machine()); !offline.empty() && !is_smt_off(topology)) {
        note_once(notes, fmt::format("CPUs {} are offline, so Cores= is not the whole sockets of a healthy node; Slurm "
                                     "may take the node down for that",
                                     offline.to_string()));
    }
    names.note_driverless(notes);
    for (const std::string& unseen : links.unseen_among(gpus)) {
        note_once(notes, unseen + ", so Links= counts none");
    }
    for (const Object gpu : gpus) {
        if (const GpuNames::Name* const name = names.find(gpu);
            name && name->runtime == GpuRuntime::rocm && name->assumed) {
            note_once(notes, "the file does not record amdkfd's order of the GPUs, which the lines have to follow");
        }
    }
}

}  // namespace
}  // namespace locality

std::string abi2::format_gres(const Topology& topology, const GresOptions& options, Diagnostics& notes) {
    using namespace locality;
    const GpuNames names(topology);
    const std::vector<Object> gpus = names.for_slurm();
    if (gpus.size() > most_gres_files) {
        throw Error(ErrorCode::limit, fmt::format("Slurm takes at most {} GPUs on a node, and this machine has {}",
                                                  most_gres_files, gpus.size()));
    }
    const std::vector<CpuSet> sockets = sockets_of(topology, options.socket);
    const CoreNumbers numbers(topology, topology.machine().cpus());
    const GpuLinks links(topology);
    DeviceFiles files(names, gpus, notes);
    // Slurm wants a type on every line or on none.
    const bool typed = std::ranges::any_of(gpus, [](Object gpu) { return type_of(gpu) != "gpu"; });
    std::string out;
    for (const Object gpu : gpus) {
        CpuSet cpus;
        for (const CpuSet& socket : sockets) {
            cpus |= socket.intersects(near_cpus(gpu)) ? socket : CpuSet();
        }
        const GpuNames::Name* const name = names.find(gpu);
        // Slurm would else set CUDA's variable too, which ROCm applies on top of its own.
        const std::string_view flags = name && name->runtime == GpuRuntime::rocm ? " Flags=amd_gpu_env" : "";
        out += fmt::format("Name=gpu{} File={}{} Links={}{}\n", typed ? " Type=" + type_of(gpu) : "", files.of(gpu),
                           cpus.empty() ? "" : " Cores=" + numbers.of(cpus).to_string(), links_of(gpu, gpus, links),
                           flags);
    }
    note_doubts(topology, gpus, names, links, notes);
    return out;
}

std::string format_gres(const Topology& topology, Diagnostics& notes) { return abi2::format_gres(topology, {}, notes); }

}  // namespace topofile
