// The limits are explained in docs/health.md.
#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/rules.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"

namespace topofile::health {
namespace {

/// One value of an attribute that is a fault.
struct Symptom {
    std::string_view value;
    std::string_view brief;
    Severity severity = Severity::error;
};

// clang-format off
constexpr auto repairs = std::to_array<Symptom>({
    {"failed", "a repair of its memory has failed"},
    {"row_pending", "a row of its memory waits to be remapped"},
    {"page_pending", "a page of its memory waits to be retired", Severity::warning},
});
constexpr auto slowdowns = std::to_array<Symptom>({
    {"power_brake", "slowed by the power brake"},
    {"thermal", "slowed by heat", Severity::warning},
    {"other", "slowed by its hardware", Severity::warning},
});
constexpr auto fabric_states = std::to_array<Symptom>({
    {"not_started", "has not joined the NVLink fabric"},
    {"failed", "failed to join the NVLink fabric"},
    {"degraded", "its NVLink fabric is degraded"},
    {"in_progress", "still joining the NVLink fabric", Severity::warning},
});
// clang-format on

void report_symptom(Inspection& inspection, Object gpu, Key<std::string> key, std::span<const Symptom> symptoms) {
    if (const Symptom* const symptom = row_with(symptoms, &Symptom::value, gpu.get(key))) {
        inspection.report(gpu, {.brief = std::string(symptom->brief), .severity = symptom->severity});
    }
}

/// Notes a lack for those that nvidia-smi was not asked about. What it calls N/A, the GPU does not have.
std::vector<Object> nvidia_gpus(Inspection& inspection) {
    std::vector<Object> gpus;
    for (const Object gpu : inspection.knows_pci() ? inspection.topology.gpus() : std::span<const Object>()) {
        if (gpu.get(attr::pci_vendor).value_or(nvidia_vendor) != nvidia_vendor || is_kept_for_guest(gpu)) {
            continue;
        }
        gpus.push_back(gpu);
        if (!gpu.get(attr::slowdown) && !gpu.get(attr::recovery_action)) {
            inspection.lacks_counters("counters from nvidia-smi");
        }
    }
    return gpus;
}

}  // namespace

void gpu_memory_errors(Inspection& inspection) {
    constexpr std::uint64_t most_remapped_rows = 512;
    constexpr std::uint64_t most_retired_pages = 63;
    std::ignore = nvidia_gpus(inspection);
    for (const Object gpu : inspection.topology.gpus()) {
        const std::optional<Count> errors = inspection.tally.of(gpu, attr::uncorrected_errors);
        if (errors && errors->value > 0) {
            // amdgpu's count is of all its blocks, xGMI among them.
            const bool of_memory = gpu.get(attr::pci_vendor) != amd_vendor;
            inspection.report(gpu, {.brief = count_of(errors->value,
                                                      of_memory ? "uncorrected memory error" : "uncorrected RAS error"),
                                    .detail = errors->is_growth ? errors->period() : " since its driver started"});
        } else if (!errors && is_for_data_centres(gpu) && !is_kept_for_guest(gpu)) {
            inspection.lacks_counters(gpu.get(attr::pci_vendor) == nvidia_vendor && !has_nvml_view(gpu)
                                          ? "counters from nvidia-smi"
                                          : "ECC counters");
        }
        report_symptom(inspection, gpu, attr::memory_repair, repairs);
        if (gpu.get(attr::sram_worn) == true) {
            inspection.report(gpu, {.brief = "too many errors in its SRAM"});
        }
        if (const auto rows = gpu.get(attr::remapped_rows); rows >= most_remapped_rows) {
            inspection.report(gpu, {.brief = count_of(*rows, "remapped row"), .severity = Severity::warning});
        }
        // NVIDIA's table holds 64. AMD's is larger, and its driver gives the GPU up by itself.
        if (const auto pages = gpu.get(attr::retired_pages);
            pages >= most_retired_pages && gpu.get(attr::pci_vendor) == nvidia_vendor) {
            inspection.report(gpu, {.brief = count_of(*pages, "retired page"), .detail = ", and room for no more"});
        }
    }
}

void slowed_gpus(Inspection& inspection) {
    for (const Object gpu : nvidia_gpus(inspection)) {
        report_symptom(inspection, gpu, attr::slowdown, slowdowns);
    }
}

void gpus_outside_fabric(Inspection& inspection) {
    for (const Object gpu : nvidia_gpus(inspection)) {
        report_symptom(inspection, gpu, attr::fabric_state, fabric_states);
    }
}

void gpus_to_reset(Inspection& inspection) {
    for (const Object gpu : nvidia_gpus(inspection)) {
        if (const std::string_view action = gpu.get(attr::recovery_action).value_or("none"); action != "none") {
            inspection.report(gpu, {.brief = fmt::format("its driver asks for: {}", action),
                                    .severity = action == "drain p2p" ? Severity::warning : Severity::error});
        }
    }
}

}  // namespace topofile::health
