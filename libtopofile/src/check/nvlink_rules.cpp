#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/devices.hpp"
#include "model/gpu_boards.hpp"
#include "model/gpu_fabrics.hpp"
#include "model/gpu_products.hpp"
#include "model/network.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"
#include "model/sources.hpp"
#include "model/twins.hpp"

namespace topofile::health {
namespace {

/// For each GPU that has some by its own count or by its links, or is known to have none.
std::map<std::uint32_t, std::uint64_t> active_nvlinks(const Topology& topology) {
    std::map<std::uint32_t, std::uint64_t> counts;
    for (const Object link : topology.all(Kind::link)) {
        const auto from = follow(link, attr::from);
        const auto to = follow(link, attr::to);
        // Between GPUs, a job sees only the links to those that it was given.
        if (from && to && link.get(attr::link_type) == "nvlink" && role_of(function_of(*from)) == Role::gpu &&
            (sees(link, Sight::all_cards) || role_of(function_of(*to)) == Role::gpu_switch)) {
            counts[function_of(*from).index()] += bundle_size(link);
        }
    }
    const bool any = !counts.empty();
    for (const Object gpu : topology.gpus()) {
        if (const auto own = gpu.get(attr::nvlinks)) {
            counts[gpu.index()] = *own;
        } else if (any && has_nvml_view(gpu) && !lacks_topic(gpu, "nvlink")) {
            counts.try_emplace(gpu.index(), 0);
        }
    }
    return counts;
}

void compare_nvlinks(Inspection& inspection, std::span<const Measured> gpus, bool beside_nvswitches) {
    const Measured best = std::ranges::max(gpus, {}, &Measured::value);
    const auto rate_of = [](const Measured& gpu) { return gpu.object.get(attr::nvlink_rate); };
    const auto best_rate = rate_of(std::ranges::max(gpus, {}, rate_of));
    for (const Measured& gpu : gpus) {
        // A card may have no bridge, and a guest's GPU no fabric.
        const bool is_built_in = is_module(gpu.object);
        const std::uint64_t inactive = gpu.object.get(attr::inactive_nvlinks).value_or(0);
        const bool is_sure = is_built_in || gpu.value > 0;
        if (gpu.value < best.value && (is_sure || beside_nvswitches)) {
            inspection.report(gpu.object,
                              {.brief = count_of(gpu.value, "NVLink"),
                               .detail = fmt::format(" active, but {} on {}{}", best.value, best.object.selector(),
                                                     is_sure ? "" : "; MIG may do that too"),
                               .others = std::to_string(best.value),
                               .severity = is_sure ? Severity::error : Severity::warning});
        } else if (is_built_in && gpus.size() > 1 && (gpu.value == 0 || inactive > 0)) {
            inspection.report(
                gpu.object, {.brief = gpu.value == 0 ? "no NVLink active" : count_of(inactive, "NVLink") + " inactive",
                             .detail = ", and its twins do no better",
                             .severity = Severity::warning});
        } else if (rate_of(gpu) && rate_of(gpu) < best_rate) {
            const std::string others = format_bandwidth(static_cast<double>(*best_rate));
            inspection.report(gpu.object,
                              {.brief = "an NVLink at " + format_bandwidth(static_cast<double>(*rate_of(gpu))),
                               .detail = ", but its twins' at " + others,
                               .others = others,
                               .severity = Severity::warning});
        }
    }
}

/// The dies of an MI250 differ in their number of links, so only one with none stands out. Its peers must all be in
/// sight.
void report_gpus_without_xgmi(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    std::vector<Object> modules;
    std::ranges::copy_if(topology.gpus(), std::back_inserter(modules),
                         [](Object gpu) { return gpu.get(attr::pci_vendor) == amd_vendor && is_module(gpu); });
    if (modules.size() < 2) {
        return;
    }
    std::set<std::uint32_t> linked;
    for (const GpuTie& tie : gpu_ties(topology)) {
        linked.insert({tie.one.index(), tie.other.index()});
    }
    if (linked.empty() || !sees(topology.machine(), Sight::all_cards) || !std::ranges::all_of(modules, has_rocm_view)) {
        inspection.lacks("xGMI links");
        return;
    }
    for (const Object gpu : modules) {
        if (!linked.contains(gpu.index())) {
            // A guest may have been given a die without its neighbours.
            inspection.report(gpu, {.brief = "no xGMI link",
                                    .detail = ", unlike its twins",
                                    .severity = real_port_of(gpu) ? Severity::error : Severity::warning});
        }
    }
}

}  // namespace

void lost_nvlinks(Inspection& inspection) {
    if (!inspection.knows_pci()) {
        return;
    }
    report_gpus_without_xgmi(inspection);
    const std::map<std::uint32_t, std::uint64_t> counts = active_nvlinks(inspection.topology);
    const auto is_nvlink = [](Object link) { return link.get(attr::link_type) == "nvlink"; };
    if (counts.empty() && std::ranges::any_of(inspection.topology.all(Kind::link), is_nvlink)) {
        inspection.lacks("NVLink states");
    }
    Twins<std::optional<std::uint64_t>> products;
    for (const Object gpu : inspection.topology.gpus()) {
        // MIG takes a GPU's links away.
        if (gpu.get(attr::mig) == true || !partitions_of(gpu).empty() || is_link_end(gpu) || is_dead(gpu)) {
            continue;
        }
        if (const auto count = counts.find(gpu.index()); count != counts.end()) {
            products[gpu.get(attr::pci_device)].push_back({gpu, count->second});
        } else if (built_in_links(gpu, false) == "NVLinks" && !is_kept_for_guest(gpu)) {
            inspection.lacks("NVLink states");
        }
    }
    const bool beside_nvswitches =
        std::ranges::count(inspection.topology.all(Kind::pci), Role::gpu_switch, role_of) > 0;
    for (const auto& [product, gpus] : products) {
        compare_nvlinks(inspection, gpus, beside_nvswitches);
    }
}

}  // namespace topofile::health
