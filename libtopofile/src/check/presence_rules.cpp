// Parts that are there, but of no use.
#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/rules.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/pcie_link.hpp"
#include "model/sources.hpp"
#include "model/twins.hpp"

namespace topofile::health {
namespace {

/// `functions` are twins, each with a known driver or known to have none.
void compare_drivers(Inspection& inspection, std::span<const Object> functions, std::set<PciAddress>& reported_cards) {
    std::map<std::string_view, std::size_t> users;
    for (const Object function : functions) {
        if (function.get(attr::driver) != "" && !is_kept_for_guest(function)) {
            ++users[*function.get(attr::driver)];
        }
    }
    const auto usual = std::ranges::max_element(users, {}, [](const auto& entry) { return entry.second; });
    for (const Object function : functions) {
        const std::string_view driver = *function.get(attr::driver);
        const bool computes = is_for_data_centres(function);
        const bool is_needed = (computes && role_of(function) == Role::gpu) || is_nvme_function(function) ||
                               (role_of(function) == Role::nic && fabric_of(function) == Fabric::native);
        const bool is_odd = driver.empty() ? !users.empty() || is_needed
                                           : computes && !is_kept_for_guest(function) && users[driver] < usual->second;
        if (is_odd && reported_cards.insert(card_of(function)).second) {
            inspection.report(function, {.brief = driver.empty() ? "no driver" : fmt::format("driver {}", driver),
                                         .detail = users.empty() ? ""
                                                                 : fmt::format(", but {} on {}", usual->first,
                                                                               count_of(usual->second, "twin")),
                                         .severity = computes && !users.empty() ? Severity::error : Severity::warning});
        }
    }
}

/// True for an NVMe function that the kernel's driver has failed to start, as opposed to one that another has taken.
bool lacks_its_controller(const Topology& topology, Object function) {
    const auto driver = function.get(attr::driver);
    return is_nvme_function(function) && (driver == "" || driver == "nvme") && !is_dead(function) &&
           children_of_kind(function, Kind::nvme).empty() && !topology.all(Kind::nvme).empty() &&
           !is_unread(function, "block") && !is_unread(function, "answer");
}

bool is_for_nvidias_driver(Object gpu) {
    return gpu.get(attr::pci_vendor) == nvidia_vendor && gpu.get(attr::driver).value_or("nvidia") == "nvidia";
}

void report_failures_of_nvidia_smi(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    for (const Object unread : topology.all(Kind::unread)) {
        const auto reason = unread.get(attr::reason);
        if ((reason == driver_out_of_reach || reason == no_gpu_listed || reason == gpu_not_listed) &&
            std::ranges::any_of(topology.gpus(), is_for_nvidias_driver) && !is_dead(*unread.parent())) {
            inspection.report(*unread.parent(), {.brief = fmt::format("nvidia-smi ran, but {}", *reason),
                                                 .detail = "; a job's cgroup may do that too",
                                                 .severity = Severity::warning});
        }
    }
}

/// A job's cgroup hides GPUs in the same way, but seldom only a few.
void report_gpus_unknown_to_rocm(Inspection& inspection) {
    std::map<CardModel, std::vector<Object>> models;
    for (const Object gpu : inspection.topology.gpus()) {
        if (gpu.get(attr::driver) == "amdgpu" && !is_dead(gpu)) {
            models[card_model_of(gpu)].push_back(gpu);
        }
    }
    for (const auto& [model, gpus] : models) {
        const auto listed = static_cast<std::size_t>(std::ranges::count_if(gpus, has_rocm_view));
        for (const Object gpu : gpus) {
            if (2 * listed > gpus.size() && !has_rocm_view(gpu)) {
                inspection.report(gpu, {.brief = "not listed for ROCm",
                                        .detail = fmt::format(", unlike {}; a job's cgroup may do that too",
                                                              count_of(listed, "twin")),
                                        .severity = Severity::warning});
            }
        }
    }
}

}  // namespace

void silent_devices(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    std::vector<std::string> unreached;
    for (const Object unread : topology.all(Kind::unread)) {
        const Topic* const topic = topic_of(unread);
        const Object holder = *unread.parent();
        if (unread.get(attr::reason) != timed_out) {
            continue;
        }
        if (const auto file = unread.get(attr::file); file || holder.kind() != Kind::machine) {
            inspection.report(holder,
                              {.brief = "no answer in time", .detail = file ? fmt::format(" from {}", *file) : ""});
        } else {
            unreached.emplace_back(topic != nullptr ? topic->words : *unread.get(attr::topic));
        }
    }
    if (!unreached.empty()) {
        inspection.report(topology.machine(),
                          {.brief = "time ran out", .detail = " before the capture had read " + list_of(unreached, 8)});
    }
    if (!inspection.knows_pci()) {
        return;
    }
    std::set<PciAddress> cards;
    for (const Object function : topology.all(Kind::pci)) {
        if (!is_dead(function) || is_dead(*function.parent()) || is_virtual_function(function) ||
            !cards.insert(card_of(function)).second) {
            continue;
        }
        const std::vector<Object> below =
            is_bridge(function) ? cards_among(endpoints_in(function)) : std::vector<Object>();
        const bool matters = is_bridge(function) ? !below.empty() : role_of(function) != Role::other;
        inspection.report(function,
                          {.brief = "does not answer",
                           .detail = ", as if it fell off the bus" +
                                     (below.empty() ? "" : "; it leads to " + list_of(mapped(below, part_name), 8)),
                           .severity = matters ? Severity::error : Severity::warning,
                           .related = below});
    }
    if (!sees(topology.machine(), Sight::dead_cards) && !is_hand_written(topology.machine())) {
        inspection.lacks("record of which cards answer");
    }
}

void unusable_gpus(Inspection& inspection) {
    for (const Object gpu : inspection.knows_pci() ? inspection.topology.gpus() : std::span<const Object>()) {
        if (gpu.get(attr::gpu_state) == "excluded") {
            inspection.report(gpu, {.brief = "excluded by its driver"});
        } else if (has_failed_to_start(gpu) && !is_dead(gpu)) {
            inspection.report(gpu, {.brief = "not started by its driver", .detail = ", unlike its twins"});
        } else if (gpu.get(attr::gpu_state) == "unstarted" && !has_nvml_view(gpu)) {
            inspection.lacks("sign that every GPU starts");
        } else if (is_for_nvidias_driver(gpu) && !gpu.get(attr::gpu_state) && !has_nvml_view(gpu)) {
            inspection.lacks("word from NVIDIA's driver");
        }
    }
    report_failures_of_nvidia_smi(inspection);
    report_gpus_unknown_to_rocm(inspection);
}

void dead_drives(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    for (const Object drive : inspection.knows_pci() ? topology.drives() : std::span<const Object>()) {
        const std::vector<Object> controllers = children_of_kind(drive, Kind::nvme);
        const auto state = controllers.empty() ? std::nullopt : controllers.front().get(attr::controller_state);
        if (state && state != "live") {
            inspection.report(
                drive, {.brief = fmt::format("its controller is {}", *state),
                        .severity = is_dead_controller(controllers.front()) ? Severity::error : Severity::warning,
                        .related = controllers});
        } else if (lacks_its_controller(topology, drive)) {
            inspection.report(drive, {.brief = "its controller has not started"});
        } else if (!state && is_nvme_function(drive) && !is_kept_for_guest(drive)) {
            inspection.lacks("NVMe states", "block");
        }
    }
}

void cards_without_driver(Inspection& inspection) {
    if (!inspection.knows_pci()) {
        return;
    }
    std::map<std::pair<CardModel, std::uint8_t>, std::vector<Object>> models;
    for (const Object function : inspection.topology.all(Kind::pci)) {
        if (role_of(function) == Role::other || is_bridge(function) || is_virtual_function(function) ||
            is_link_end(function) || is_dead(function) || lacks_its_controller(inspection.topology, function)) {
            continue;
        }
        if (function.get(attr::driver)) {
            models[{card_model_of(function), function.get(attr::address)->function}].push_back(function);
        }
    }
    if (models.empty()) {
        inspection.lacks("drivers");
    }
    std::set<PciAddress> cards;
    for (const auto& [model, functions] : models) {
        compare_drivers(inspection, functions, cards);
    }
}

}  // namespace topofile::health
