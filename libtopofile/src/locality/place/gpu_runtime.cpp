#include "locality/place/gpu_runtime.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/lists.hpp"
#include "model/devices.hpp"

namespace topofile::locality {
namespace {

struct RuntimeSpec {
    GpuRuntime runtime = GpuRuntime::cuda;
    std::uint64_t vendor = 0;
    /// The `runtime` of the OS devices whose number it takes, and what their names start with.
    std::string_view view;
    std::string_view prefix;
};
constexpr std::array<RuntimeSpec, 3> runtimes{{
    {.runtime = GpuRuntime::cuda, .vendor = nvidia_vendor, .view = "nvml", .prefix = "nvml"},
    {.runtime = GpuRuntime::rocm, .vendor = amd_vendor, .view = "rsmi", .prefix = "rsmi"},
    {.runtime = GpuRuntime::level_zero, .vendor = 0x8086, .view = "levelzero", .prefix = "ze"},
}};

std::vector<Object> views_of(Object gpu) {
    return gpu.kind() == Kind::compute ? std::vector{gpu} : children_of_kind(gpu, Kind::compute);
}

std::optional<GpuRuntime> runtime_of(Object function) {
    const auto vendor = function.get(attr::pci_vendor);
    for (const RuntimeSpec& spec : runtimes) {
        const auto is_view = [&](Object view) { return view.get(attr::runtime) == spec.view; };
        if (vendor == spec.vendor || std::ranges::any_of(function.children(), is_view)) {
            return spec.runtime;
        }
    }
    return vendor ? std::nullopt : std::optional(GpuRuntime::cuda);
}

std::string number_of(Object gpu, const RuntimeSpec& spec) {
    for (const Object view : views_of(gpu)) {
        const std::string_view name = view.get(attr::name).value_or("");
        if (view.get(attr::runtime) == spec.view && name.starts_with(spec.prefix) &&
            name.find_first_not_of("0123456789.", spec.prefix.size()) == std::string_view::npos) {
            return std::string(name.substr(spec.prefix.size()));
        }
    }
    return {};
}

/// In the form that CUDA and ROCm take: `GPU-` or `MIG-`, then hex digits that are not all zeros.
std::string uuid_of(Object gpu) {
    std::vector<Object> holders = views_of(gpu);
    holders.push_back(gpu);
    for (const Object holder : holders) {
        const std::string_view uuid = holder.get(attr::uuid).value_or("");
        if ((uuid.starts_with("GPU-") || uuid.starts_with("MIG-")) &&
            uuid.find_first_not_of("0-", 4) != std::string_view::npos &&
            uuid.find_first_not_of("0123456789abcdefABCDEF-", 4) == std::string_view::npos) {
            return std::string(uuid);
        }
    }
    return {};
}

bool tells_all_apart(const std::vector<std::string>& ids) {
    const std::set<std::string> different(ids.begin(), ids.end());
    return different.size() == ids.size() && !different.contains("");
}

}  // namespace

GpuNames::GpuNames(const Topology& topology) {
    std::map<GpuRuntime, std::vector<Object>> by_runtime;
    for (const Object function : topology.gpus()) {
        if (const auto runtime = runtime_of(function)) {
            const std::vector<Object> parts = compute_devices(function);
            by_runtime[*runtime].insert(by_runtime[*runtime].end(), parts.begin(), parts.end());
        }
    }
    for (const auto& [runtime, gpus] : by_runtime) {
        name_all(runtime, gpus);
    }
}

void GpuNames::name_all(GpuRuntime runtime, const std::vector<Object>& gpus) {
    const RuntimeSpec& spec = runtimes.at(static_cast<std::size_t>(runtime));
    const std::vector<std::string> uuids = mapped(gpus, uuid_of);
    const std::vector<std::string> numbers = mapped(gpus, [&](Object gpu) { return number_of(gpu, spec); });
    const bool numbered = tells_all_apart(numbers);
    // ROCm's recorded numbers hold on every node of a kind, where a UUID holds on one. CUDA's do not hold at all.
    const bool by_uuid =
        tells_all_apart(uuids) && (runtime == GpuRuntime::cuda || (runtime == GpuRuntime::rocm && !numbered));
    for (std::size_t position = 0; position < gpus.size(); ++position) {
        std::string number = numbered ? numbers[position] : std::to_string(position);
        names_[gpus[position].index()] = {.runtime = runtime,
                                          .id = by_uuid ? uuids[position] : number,
                                          .number = std::move(number),
                                          .positional = !by_uuid && !numbered};
    }
}

const GpuNames::Name* GpuNames::find(Object gpu) const {
    const auto found = names_.find(gpu.index());
    return found == names_.end() ? nullptr : &found->second;
}

void note_once(Diagnostics& notes, std::string message) {
    if (std::ranges::find(notes, message, &Diagnostic::message) == notes.end()) {
        notes.push_back({.message = std::move(message)});
    }
}

}  // namespace topofile::locality
