// What `nvidia-smi -q` says of a GPU's errors and troubles.
#include "base/text.hpp"
#include "capture/reports/nvidia.hpp"

namespace topofile::reports {
namespace {

/// Of those that are known.
std::optional<std::uint64_t> sum_of(const GpuValues& values, std::initializer_list<GpuField> fields) {
    std::optional<std::uint64_t> sum;
    for (const GpuField field : fields) {
        if (const auto count = parse_unsigned(text_of(values, field))) {
            sum = sum.value_or(0) + std::min(*count, UINT64_MAX - sum.value_or(0));
        }
    }
    return sum;
}

struct Sign {
    GpuField field{};
    std::string_view value;
    std::string_view meaning;
};

/// The meaning of the first sign that shows; `otherwise` if none does, although one of their fields is known.
std::optional<std::string_view> gravest(const GpuValues& values, std::initializer_list<Sign> signs,
                                        std::string_view otherwise) {
    std::optional<std::string_view> found;
    for (const Sign& sign : signs) {
        if (to_lower(text_of(values, sign.field)) == sign.value) {
            return sign.meaning;
        }
        found = values.contains(sign.field) ? otherwise : found;
    }
    return found;
}

std::optional<std::string_view> fabric_state_of(const GpuValues& values) {
    using enum GpuField;
    if (text_of(values, fabric_state) == "Completed" && values.contains(fabric_status) &&
        text_of(values, fabric_status) != "Success") {
        return "failed";
    }
    return gravest(values,
                   {{fabric_state, "not started", "not_started"},
                    {fabric_state, "in progress", "in_progress"},
                    {fabric_summary, "unhealthy", "failed"},
                    {fabric_summary, "limited capacity", "degraded"},
                    {fabric_bandwidth, "degraded", "degraded"}},
                   "completed");
}

}  // namespace

void add_counters(ObjectBuilder gpu, const GpuValues& values) {
    using enum GpuField;
    gpu.set(attr::replays, sum_of(values, {replays}));
    gpu.set(attr::corrected_errors, sum_of(values, {dram_corrected, sram_corrected}));
    gpu.set(attr::uncorrected_errors, sum_of(values, {dram_uncorrected, sram_uncorrected, sram_parity}));
    gpu.set(attr::remapped_rows, sum_of(values, {remapped_rows}));
    gpu.set(attr::retired_pages, sum_of(values, {single_bit_pages, double_bit_pages}));
    if (values.contains(sram_worn)) {
        gpu.set(attr::sram_worn, text_of(values, sram_worn) == "Yes");
    }
    gpu.set(attr::memory_repair, gravest(values,
                                         {{row_failed, "yes", "failed"},
                                          {row_pending, "yes", "row_pending"},
                                          {page_pending, "yes", "page_pending"}},
                                         "none"));
    gpu.set(attr::slowdown, gravest(values,
                                    {{power_brake, "active", "power_brake"},
                                     {thermal_slowdown, "active", "thermal"},
                                     {slowdown, "active", "other"}},
                                    "none"));
    gpu.set(attr::fabric_state, fabric_state_of(values));
    const std::string action = to_lower(text_of(values, recovery_action));
    if (!action.empty() && action != "none") {
        gpu.set(attr::recovery_action, action);
    } else {
        gpu.set(attr::recovery_action, gravest(values,
                                               {{needs_reset, "yes", "reset"},
                                                {reset_required, "yes", "reset"},
                                                {drain_recommended, "yes", "drain and reset"},
                                                {recovery_action, "none", "none"}},
                                               "none"));
    }
}

}  // namespace topofile::reports
