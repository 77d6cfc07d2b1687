#include <algorithm>
#include <array>
#include <tuple>

#include "capture/probes/cpu_model.hpp"
#include "capture/probes/probes.hpp"

namespace topofile::sysfs {
namespace {

using Figure = std::optional<std::uint64_t>;

struct IntelType {
    std::string_view cpus_file;
    std::string_view name;
};

constexpr std::array<IntelType, 3> intel_types{{
    {"sys/devices/cpu_core/cpus", "performance"},
    {"sys/devices/cpu_atom/cpus", "efficiency"},
    {"sys/devices/cpu_lowpower/cpus", "low_power"},
}};

constexpr std::string_view capacity_file = "cpu_capacity";
constexpr std::string_view max_frequency_file = "cpufreq/cpuinfo_max_freq";
constexpr std::string_view midr_file = "regs/identification/midr_el1";

struct Traits {
    std::string type;
    Figure capacity;
    Figure base_khz;
    Figure max_khz;
    friend auto operator<=>(const Traits&, const Traits&) = default;
};

struct Core {
    CpuSet cpus;
    Traits traits;
};

/// Reads each core through its first thread, and only the files that the first core has.
std::vector<Core> read_cores(const Survey& survey) {
    const Dir first = survey.cpu_dir(survey.online.first());
    const bool has_capacity = first.read_text(capacity_file).has_value();
    const bool has_frequency = first.read_text(max_frequency_file).has_value();
    const bool has_midr = first.read_text(midr_file).has_value();
    std::vector<std::pair<CpuSet, std::string_view>> types;
    for (const IntelType& type : intel_types) {
        types.emplace_back(survey.root.read_list(type.cpus_file).value_or(CpuSet()), type.name);
    }

    std::vector<Core> cores;
    for (const CpuSet& cpus : survey.cores) {
        const Dir dir = survey.cpu_dir(cpus.first());
        Traits traits{.capacity = has_capacity ? dir.read_unsigned(capacity_file) : std::nullopt,
                      .max_khz = has_frequency ? dir.read_unsigned(max_frequency_file) : std::nullopt};
        if (const Figure midr = has_midr ? dir.read_hex(midr_file) : std::nullopt) {
            traits.type = arm_core_name(*midr >> 24 & 0xff, *midr >> 4 & 0xfff);
        }
        for (const auto& [members, name] : types) {
            if (members.contains(cpus.first())) {
                traits.type = name;
            }
        }
        cores.push_back({.cpus = cpus, .traits = std::move(traits)});
    }
    return cores;
}

/// Favoured cores are a little faster than their peers. This gives them the figure of the slowest that is near.
void level_out(std::vector<Core>& cores, Figure Traits::*figure, std::uint64_t percent) {
    std::ranges::sort(cores, {},
                      [figure](const Core& core) { return std::tie(core.traits.type, core.traits.*figure); });
    const Traits* lowest = nullptr;
    for (Core& core : cores) {
        Figure& own = core.traits.*figure;
        if (lowest != nullptr && lowest->type == core.traits.type && own &&
            static_cast<double>(*own) <=
                static_cast<double>(*(lowest->*figure)) * (1 + static_cast<double>(percent) / 100)) {
            own = lowest->*figure;
        } else if (own) {
            lowest = &core.traits;
        }
    }
}

std::map<Traits, CpuSet> by_traits(const std::vector<Core>& cores) {
    std::map<Traits, CpuSet> kinds;
    for (const Core& core : cores) {
        kinds[core.traits] |= core.cpus;
    }
    return kinds;
}

Figure megahertz(Figure kilohertz) { return kilohertz ? Figure(*kilohertz / 1000) : std::nullopt; }

}  // namespace

void probe_cpu_kind(Survey& survey) {
    std::vector<Core> cores = read_cores(survey);
    const std::uint64_t tolerance = survey.settings.number("cpu_kind.tolerance");
    level_out(cores, &Traits::max_khz, tolerance);
    level_out(cores, &Traits::capacity, tolerance);
    if (by_traits(cores).size() < 2) {
        return;
    }
    // Each read of this interrupts its CPU, so only hybrid machines pay for it.
    for (Core& core : cores) {
        core.traits.base_khz = survey.cpu_dir(core.cpus.first()).read_unsigned("cpufreq/base_frequency");
    }
    const std::map<Traits, CpuSet> found = by_traits(cores);
    std::vector<std::pair<Traits, CpuSet>> kinds(found.begin(), found.end());
    const auto speed = [](const std::pair<Traits, CpuSet>& kind) {
        return std::tuple(kind.first.capacity, kind.first.type == "performance", kind.first.base_khz,
                          kind.first.max_khz);
    };
    std::ranges::stable_sort(kinds, {}, speed);
    const bool ranked = std::ranges::adjacent_find(kinds, {}, speed) == kinds.end();

    std::uint64_t rank = 0;
    for (const auto& [traits, cpus] : kinds) {
        const ObjectBuilder kind = survey.machine.add(Kind::cpu_kind);
        kind.set(attr::cpus, cpus);
        if (!traits.type.empty()) {
            kind.set(attr::core_type, traits.type);
        }
        if (ranked) {
            kind.set(attr::performance_rank, rank++);
        }
        kind.set(attr::capacity, traits.capacity);
        kind.set(attr::base_frequency, megahertz(traits.base_khz));
        kind.set(attr::max_frequency, megahertz(traits.max_khz));
    }
}

}  // namespace topofile::sysfs
