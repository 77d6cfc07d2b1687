#include "locality/place/grants.hpp"

#include <algorithm>
#include <cstdlib>
#include <fmt/format.h>
#include <functional>
#include <utility>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"

namespace topofile::locality {
namespace {

/// The runtimes stop at the first entry that is neither a number nor a UUID, such as `-1`.
std::vector<std::string_view> entries_in(std::string_view list) {
    std::vector<std::string_view> entries;
    for (const std::string_view part : split(list, ',')) {
        const std::string_view entry = trim(part);
        if (!parse_unsigned(entry.substr(0, entry.find('.'))) && !entry.starts_with("GPU-") &&
            !entry.starts_with("MIG-")) {
            break;
        }
        entries.push_back(entry);
    }
    return entries;
}

/// The GPUs that Slurm gave the job on this machine.
struct Allocation {
    /// 0 outside a job.
    std::size_t count = 0;
    /// Empty if the input lacks one of them.
    std::vector<Object> gpus;
    /// Each task may have been given its own part of them.
    bool bound = false;
    /// No two tasks were given the same.
    bool exclusive = false;
    /// This task's part, if Slurm tells.
    std::vector<Object> own;
};

Allocation slurm_allocation(const GpuNames& names, Diagnostics& notes) {
    const bool in_step = !inherited("SLURM_STEP_GPUS").value_or("").empty();
    const char* const name = in_step ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS";
    const CpuSet numbers = CpuSet::parse(inherited(name).value_or("")).value_or(CpuSet());
    const std::vector<Object> all = names.for_slurm();
    Allocation allocation{.count = numbers.size()};
    // A capture from inside the job's cgroup may hold only the job's GPUs.
    if (numbers.size() == all.size()) {
        allocation.gpus = all;
    } else if (!numbers.empty() && numbers.last() < all.size()) {
        allocation.gpus =
            mapped(std::vector(numbers.begin(), numbers.end()), [&](std::uint32_t one) { return all[one]; });
    } else if (!numbers.empty() && !all.empty()) {
        notes.push_back({.message = fmt::format("{} is {}, but the input has {}", name, numbers.to_string(),
                                                count_of(all.size(), "GPU"))});
    }
    const auto binds = [](const char* option, std::string_view word) {
        const std::string_view value = inherited(option).value_or("");
        return !value.empty() && value.find(word) != std::string_view::npos && !value.ends_with("none");
    };
    allocation.exclusive = binds("SLURM_GPUS_PER_TASK", "") || binds("SLURM_TRES_PER_TASK", "gpu") ||
                           binds("SLURM_TRES_BIND", "gpu:per_task") || binds("SLURMD_TRES_BIND", "gpu:per_task");
    allocation.bound = allocation.exclusive || binds("SLURM_GPU_BIND", "") || binds("SLURM_TRES_BIND", "gpu") ||
                       binds("SLURMD_TRES_BIND", "gpu");
    // A bound task is told only of its own GPUs. All ranks must make one plan, so it has every GPU or none.
    const std::uint64_t on_node = parse_unsigned(inherited("SLURM_GPUS_ON_NODE").value_or("")).value_or(0);
    if (in_step && on_node > numbers.size()) {
        allocation.bound = true;
        allocation.count = on_node;
        allocation.own = std::exchange(allocation.gpus, on_node == all.size() ? all : std::vector<Object>());
    }
    return allocation;
}

/// An entry of a variable, and what it stands for: a card or a partition.
struct Entry {
    std::string text;
    std::optional<Object> gpu;
    /// It names a card, all of whose stacks a rank may be given one by one.
    bool splits = false;
};

class GrantReader {
public:
    GrantReader(const GpuNames& names, GpuRuntime runtime, const Allocation& allocation)
        : names_(names), runtime_(runtime), allocation_(allocation), counted_(names.counted().at(runtime)) {
        std::ranges::copy_if(allocation.gpus, std::back_inserter(allocated_),
                             [&](Object gpu) { return std::ranges::count(counted_, gpu) > 0; });
        if (runtime == GpuRuntime::level_zero && inherited("ZE_ENABLE_PCI_ID_DEVICE_ORDER") != "1") {
            std::ranges::stable_partition(counted_, std::not_fn(is_integrated));
        }
    }

    std::optional<Grant> read(Diagnostics& notes) && {
        const auto list = inherited(visibility_variable(runtime_));
        const std::vector<std::string_view> texts = entries_in(list.value_or(""));
        grant_.per_rank = list && allocation_.bound && texts.size() < allocation_.count;
        std::vector<Entry> entries;
        if (list && !grant_.per_rank) {
            entries = resolve(texts);
        } else {
            const bool by_slurm = grant_.per_rank || !allocation_.gpus.empty();
            entries = mapped(by_slurm ? allocated_ : counted_, [](Object gpu) { return Entry{.gpu = gpu}; });
        }
        if (runtime_ == GpuRuntime::rocm && !grant_.per_rank) {
            narrow_for_hip(entries, list);
        }
        if (!list && allocation_.gpus.empty() && grant_.followers.empty()) {
            return std::nullopt;
        }
        if (const auto stranger = std::ranges::find_if(entries, [](const Entry& entry) { return !entry.gpu; });
            stranger != entries.end()) {
            notes.push_back(
                {.message = fmt::format("{} lists {}, which is no GPU of the input, so its entries are dealt "
                                        "out without regard to where they are",
                                        visibility_variable(runtime_), in_quotes(stranger->text))});
            grant_.strangers = mapped(entries, &Entry::text);
        } else {
            std::ranges::for_each(entries, [this](const Entry& entry) { add(entry); });
        }
        return std::move(grant_);
    }

private:
    std::vector<Entry> resolve(const std::vector<std::string_view>& texts) {
        // Inside a device cgroup the job's GPUs count from 0. Without one, Slurm lists their numbers on the machine.
        const bool within_job = !allocated_.empty() && std::ranges::all_of(texts, [&](std::string_view text) {
            return parse_unsigned(split(text, '.').front()).value_or(0) < allocated_.size();
        });
        const bool by_slurm = !allocated_.empty() && texts.size() <= allocated_.size();
        std::vector<Object> numbered = within_job ? allocated_ : counted_;
        bool cards = false;
        if (runtime_ == GpuRuntime::level_zero) {
            cards = by_slurm || inherited("ZE_FLAT_DEVICE_HIERARCHY") == "COMPOSITE" ||
                    std::ranges::any_of(texts, [](std::string_view text) { return split(text, '.').size() > 1; });
            if (cards) {
                grant_.settings.push_back({.name = "ZE_FLAT_DEVICE_HIERARCHY", .value = "COMPOSITE"});
            } else {
                numbered = stacks_of(allocated_.empty() ? counted_ : allocated_);
            }
        } else if (runtime_ == GpuRuntime::cuda && by_slurm) {
            grant_.settings.push_back({.name = "CUDA_DEVICE_ORDER", .value = "PCI_BUS_ID"});
        }
        std::vector<Entry> entries;
        for (const std::string_view text : texts) {
            Entry entry{.text = std::string(text), .gpu = with_uuid(text)};
            const std::vector<std::string_view> parts = split(text, '.');
            if (const auto number = parse_unsigned(parts.front())) {
                if (*number >= numbered.size()) {
                    break;
                }
                const std::vector<Object> stacks = partitions_of(numbered[*number]);
                const auto stack = parts.size() > 1 ? parse_unsigned(parts[1]) : std::nullopt;
                entry.gpu = stack && *stack < stacks.size() ? stacks[*stack] : numbered[*number];
                entry.splits = cards && parts.size() == 1 && !stacks.empty();
            } else if (!entry.gpu && texts.size() == allocated_.size()) {
                entry.gpu = allocated_[entries.size()];
            }
            entries.push_back(std::move(entry));
        }
        return entries;
    }

    /// What Level Zero's flat hierarchy counts. A card whose stacks the input does not list stands for each.
    static std::vector<Object> stacks_of(const std::vector<Object>& cards) {
        std::vector<Object> stacks;
        for (const Object card : cards) {
            const std::vector<Object> listed = partitions_of(card);
            std::ranges::copy(listed.empty() ? std::vector(stacks_in(card), card) : listed, std::back_inserter(stacks));
        }
        return stacks;
    }

    /// The runtimes take any start of a UUID that only one GPU has.
    [[nodiscard]] std::optional<Object> with_uuid(std::string_view start) const {
        std::vector<Object> found;
        std::ranges::copy_if(names_.for_jobs(), std::back_inserter(found), [&](Object gpu) {
            const GpuNames::Name* const name = names_.find(gpu);
            return name && name->runtime == runtime_ && to_lower(name->uuid).starts_with(to_lower(start));
        });
        return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
    }

    /// HIP chooses once more, among the GPUs that ROCm shows. Slurm sets the other variables to mere copies of ROCm's.
    void narrow_for_hip(std::vector<Entry>& entries, std::optional<std::string_view> rocm_list) {
        for (const char* const name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
            const bool is_cudas = std::string_view(name) == visibility_variable(GpuRuntime::cuda) &&
                                  names_.counted().contains(GpuRuntime::cuda);
            const auto list = is_cudas ? std::nullopt : inherited(name);
            if (!list) {
                continue;
            }
            if (grant_.followers.empty() && list != rocm_list) {
                std::vector<Entry> chosen;
                for (const std::string_view text : entries_in(*list)) {
                    if (const auto number = parse_unsigned(text); number && *number < entries.size()) {
                        chosen.push_back(entries[*number]);
                    }
                }
                entries = std::move(chosen);
            }
            grant_.followers.emplace_back(name);
        }
    }

    void add(const Entry& entry) {
        const std::vector<Object> parts = compute_devices(*entry.gpu);
        for (std::size_t part = 0; part < parts.size(); ++part) {
            std::vector<std::string>& texts = grant_.entries[parts[part].index()];
            if (!entry.text.empty()) {
                texts.push_back(entry.splits ? fmt::format("{}.{}", entry.text, part) : entry.text);
            }
        }
    }

    const GpuNames& names_;
    GpuRuntime runtime_;
    const Allocation& allocation_;
    std::vector<Object> counted_;
    /// This runtime's part of the allocation.
    std::vector<Object> allocated_;
    Grant grant_;
};

}  // namespace

std::optional<std::string_view> inherited(const char* name) {
    const char* const value = std::getenv(name);
    return value ? std::optional(trim(value)) : std::nullopt;
}

Grants inherited_grants(const GpuNames& names, Diagnostics& notes) {
    const Allocation allocation = slurm_allocation(names, notes);
    Grants grants{.exclusive = allocation.exclusive};
    for (const Object gpu : allocation.own) {
        std::ranges::copy(compute_devices(gpu), std::back_inserter(grants.own));
    }
    for (const auto& [runtime, counted] : names.counted()) {
        if (auto grant = GrantReader(names, runtime, allocation).read(notes)) {
            grants.by_runtime.emplace(runtime, std::move(*grant));
        }
    }
    return grants;
}

}  // namespace topofile::locality
