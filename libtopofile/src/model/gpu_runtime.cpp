#include "model/gpu_runtime.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <functional>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"

namespace topofile {
namespace {

struct RuntimeSpec {
    GpuRuntime runtime = GpuRuntime::cuda;
    std::uint64_t vendor = 0;
    /// The `runtime` of the OS devices whose number it takes, and what their names start with.
    std::string_view view;
    std::string_view prefix;
    const char* variable = nullptr;
};
constexpr std::array<RuntimeSpec, 3> runtimes{{
    {.runtime = GpuRuntime::cuda,
     .vendor = nvidia_vendor,
     .view = "nvml",
     .prefix = "nvml",
     .variable = "CUDA_VISIBLE_DEVICES"},
    {.runtime = GpuRuntime::rocm,
     .vendor = amd_vendor,
     .view = "rsmi",
     .prefix = "rsmi",
     .variable = "ROCR_VISIBLE_DEVICES"},
    {.runtime = GpuRuntime::level_zero,
     .vendor = intel_vendor,
     .view = "levelzero",
     .prefix = "ze",
     .variable = "ZE_AFFINITY_MASK"},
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

std::optional<std::uint64_t> kfd_index_of(Object gpu) {
    const std::vector<Object> views = views_of(gpu);
    return views.empty() ? std::nullopt : views.front().get(attr::kfd_index);
}

/// A runtime neither counts nor offers a GPU that lacks the driver which the others have.
void drop_unseen(std::vector<Object>& functions) {
    const auto drop_unless = [&](auto is_seen) {
        if (std::ranges::any_of(functions, is_seen)) {
            std::erase_if(functions, std::not_fn(is_seen));
        }
    };
    drop_unless([](Object gpu) { return gpu.get(attr::driver) != "" && gpu.get(attr::driver) != "nouveau"; });
    drop_unless([](Object gpu) { return kfd_index_of(gpu).has_value(); });
}

/// In its flat hierarchy, Level Zero gives each stack of a card a whole number.
bool was_numbered_flat(Object function) {
    return std::ranges::count_if(function.children(), [](Object view) {
               return view.get(attr::runtime) == "levelzero" && !is_stack(view);
           }) > 1;
}

/// Empty unless the input has the runtime's own number for each of the GPUs.
std::vector<std::string> recorded_numbers(const RuntimeSpec& spec, const std::vector<Object>& gpus) {
    std::vector<std::string> numbers = mapped(gpus, [&](Object gpu) {
        if (spec.runtime == GpuRuntime::rocm) {
            return kfd_index_of(gpu) ? std::to_string(*kfd_index_of(gpu)) : std::string();
        }
        return was_numbered_flat(gpu) ? std::string() : number_of(gpu, spec);
    });
    return tells_all_apart(numbers) ? numbers : std::vector<std::string>();
}

/// Positions in PCI order. But amdkfd counts GPUs as the driver finds them, which their render nodes betray.
std::vector<std::string> assumed_numbers(const RuntimeSpec& spec, std::vector<Object> functions,
                                         const std::vector<Object>& gpus) {
    if (spec.runtime == GpuRuntime::rocm) {
        if (std::ranges::none_of(functions, [](Object gpu) { return render_minors(gpu).empty(); })) {
            std::ranges::stable_sort(functions, {}, render_minors);
        } else if (auto rsmi = mapped(gpus, [&](Object gpu) { return number_of(gpu, spec); }); tells_all_apart(rsmi)) {
            return rsmi;
        }
    }
    std::map<std::uint32_t, std::string> numbers;
    for (std::size_t card = 0; card < functions.size(); ++card) {
        const std::vector<Object> parts = compute_devices(functions[card]);
        for (std::size_t part = 0; part < parts.size(); ++part) {
            const bool by_card = spec.runtime == GpuRuntime::level_zero;
            numbers.emplace(parts[part].index(), std::to_string(by_card ? card : numbers.size()) +
                                                     (by_card && parts.size() > 1 ? "." + std::to_string(part) : ""));
        }
    }
    return mapped(gpus, [&](Object gpu) { return numbers.at(gpu.index()); });
}

}  // namespace

const char* visibility_variable(GpuRuntime runtime) { return runtimes.at(static_cast<std::size_t>(runtime)).variable; }

GpuNames::GpuNames(const Topology& topology) {
    std::map<GpuRuntime, std::vector<Object>> by_runtime;
    for (const Object function : topology.gpus()) {
        if (const auto runtime = runtime_of(function); runtime && !compute_devices(function).empty()) {
            by_runtime[*runtime].push_back(function);
        }
    }
    for (auto& [runtime, functions] : by_runtime) {
        drop_unseen(functions);
        name_all(runtime, functions);
    }
    for (const Object function : topology.gpus()) {
        for (const Object gpu : compute_devices(function)) {
            if (!find(gpu) && runtime_of(function)) {
                driverless_.push_back(gpu);
            } else if (!is_integrated(function) || topology.gpus().size() == 1) {
                for_jobs_.push_back(gpu);
            }
        }
    }
}

void GpuNames::name_all(GpuRuntime runtime, const std::vector<Object>& functions) {
    const RuntimeSpec& spec = runtimes.at(static_cast<std::size_t>(runtime));
    std::vector<Object> gpus;
    for (const Object function : functions) {
        std::ranges::copy(compute_devices(function), std::back_inserter(gpus));
    }
    const std::vector<std::string> recorded = recorded_numbers(spec, gpus);
    const std::vector<std::string> numbers = recorded.empty() ? assumed_numbers(spec, functions, gpus) : recorded;
    const std::vector<std::string> uuids = mapped(gpus, uuid_of);
    const std::multiset<std::string> all_uuids(uuids.begin(), uuids.end());
    std::multimap<std::optional<std::uint64_t>, Object> in_order;
    for (std::size_t place = 0; place < gpus.size(); ++place) {
        const bool own_uuid = !uuids[place].empty() && all_uuids.count(uuids[place]) == 1;
        names_[gpus[place].index()] = {.runtime = runtime,
                                       .number = numbers[place],
                                       .assumed = recorded.empty(),
                                       .uuid = own_uuid ? uuids[place] : ""};
        in_order.emplace(parse_unsigned(split(numbers[place], '.').front()),
                         runtime == GpuRuntime::rocm ? gpus[place] : function_of(gpus[place]));
    }
    std::vector<Object>& counted = counted_[runtime];
    for (const auto& [number, gpu] : in_order) {
        if (counted.empty() || counted.back() != gpu) {
            counted.push_back(gpu);
        }
    }
}

const GpuNames::Name* GpuNames::find(Object gpu) const {
    const auto found = names_.find(gpu.index());
    return found == names_.end() ? nullptr : &found->second;
}

std::vector<Object> GpuNames::for_slurm() const {
    std::vector<Object> gpus;
    for (const auto& [runtime, counted] : counted_) {
        std::ranges::copy_if(counted, std::back_inserter(gpus),
                             [&](Object gpu) { return !is_integrated(gpu) || std::ranges::count(for_jobs_, gpu) > 0; });
    }
    std::ranges::copy_if(for_jobs_, std::back_inserter(gpus), [&](Object gpu) { return find(gpu) == nullptr; });
    return gpus;
}

void GpuNames::note_driverless(Diagnostics& notes) const {
    if (!driverless_.empty()) {
        notes.push_back({.message = fmt::format("left out for lack of the driver that the other GPUs have: {}",
                                                fmt::join(mapped(driverless_, short_name), ", "))});
    }
}

std::vector<std::uint64_t> render_minors(Object function) {
    constexpr std::string_view prefix = "renderD";
    std::vector<std::uint64_t> minors;
    for (const Object node : children_of_kind(function, Kind::drm)) {
        const std::string_view name = node.get(attr::name).value_or("");
        if (const auto minor = name.starts_with(prefix) ? parse_unsigned(name.substr(prefix.size())) : std::nullopt) {
            minors.push_back(*minor);
        }
    }
    std::ranges::sort(minors);
    return minors;
}

}  // namespace topofile
