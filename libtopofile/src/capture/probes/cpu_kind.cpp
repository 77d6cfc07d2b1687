#include <algorithm>
#include <array>
#include <tuple>

#include "base/lists.hpp"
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

struct Ratings {
    std::string type;
    Figure capacity;
    Figure base_khz;
    Figure max_khz;
    friend auto operator<=>(const Ratings&, const Ratings&) = default;
};

struct Core {
    CpuSet cpus;
    Ratings ratings;
};

/// A file of each core's first thread; nothing unless all have it, since unknown is no difference.
std::vector<std::uint64_t> read_from_all(const Survey& survey, const std::vector<Core>& cores, std::string_view file,
                                         Figure (Dir::*read)(std::string_view, std::uint64_t) const) {
    std::vector<std::uint64_t> figures;
    for (const Core& core : cores) {
        const Figure figure = (survey.cpu_dir(core.cpus.first()).*read)(file, UINT64_MAX);
        if (!figure) {
            return {};
        }
        figures.push_back(*figure);
    }
    return figures;
}

void read_figure(const Survey& survey, std::vector<Core>& cores, std::string_view file, Figure Ratings::*figure) {
    const std::vector<std::uint64_t> figures = read_from_all(survey, cores, file, &Dir::read_unsigned);
    for (std::size_t index = 0; index < figures.size(); ++index) {
        cores[index].ratings.*figure = figures[index];
    }
}

void read_types(const Survey& survey, std::vector<Core>& cores) {
    const std::vector<std::uint64_t> midrs =
        read_from_all(survey, cores, "regs/identification/midr_el1", &Dir::read_hex);
    for (std::size_t index = 0; index < midrs.size(); ++index) {
        cores[index].ratings.type = arm_core_name(midrs[index] >> 24 & 0xff, midrs[index] >> 4 & 0xfff);
    }
    for (const IntelType& type : intel_types) {
        const CpuSet members = survey.root.read_list(type.cpus_file).value_or(CpuSet());
        for (Core& core : cores) {
            if (members.contains(core.cpus.first())) {
                core.ratings.type = type.name;
            }
        }
    }
}

/// Favoured cores are a little faster than their peers. This gives them the figure of the slowest that is near.
void level_out(std::vector<Core>& cores, Figure Ratings::*figure, std::uint64_t percent) {
    std::ranges::sort(cores, {},
                      [figure](const Core& core) { return std::tie(core.ratings.type, core.ratings.*figure); });
    const Ratings* lowest = nullptr;
    for (Core& core : cores) {
        Figure& own = core.ratings.*figure;
        if (lowest != nullptr && lowest->type == core.ratings.type && own &&
            static_cast<double>(*own) <=
                static_cast<double>(*(lowest->*figure)) * (1 + static_cast<double>(percent) / 100)) {
            own = lowest->*figure;
        } else if (own) {
            lowest = &core.ratings;
        }
    }
}

std::map<Ratings, CpuSet> by_ratings(const std::vector<Core>& cores) {
    std::map<Ratings, CpuSet> kinds;
    for (const Core& core : cores) {
        kinds[core.ratings] |= core.cpus;
    }
    return kinds;
}

Figure megahertz(Figure kilohertz) { return kilohertz ? Figure(*kilohertz / 1000) : std::nullopt; }

}  // namespace

void probe_cpu_kind(Survey& survey) {
    std::vector<Core> cores = mapped(survey.cores, [](const CpuSet& cpus) { return Core{.cpus = cpus}; });
    read_types(survey, cores);
    read_figure(survey, cores, "cpu_capacity", &Ratings::capacity);
    read_figure(survey, cores, "cpufreq/cpuinfo_max_freq", &Ratings::max_khz);
    const std::uint64_t tolerance = survey.settings.number("cpu_kind.tolerance");
    level_out(cores, &Ratings::max_khz, tolerance);
    level_out(cores, &Ratings::capacity, tolerance);
    survey.like_cores = by_ratings(cores).size() < 2;
    if (survey.like_cores) {
        return;
    }
    // Each read of this interrupts its CPU, so only hybrid machines pay for it.
    read_figure(survey, cores, "cpufreq/base_frequency", &Ratings::base_khz);
    const std::map<Ratings, CpuSet> found = by_ratings(cores);
    std::vector<std::pair<Ratings, CpuSet>> kinds(found.begin(), found.end());
    const auto speed = [](const std::pair<Ratings, CpuSet>& kind) {
        return std::tuple(kind.first.capacity, kind.first.type == "performance", kind.first.base_khz,
                          kind.first.max_khz);
    };
    std::ranges::stable_sort(kinds, {}, speed);
    const bool ranked = std::ranges::adjacent_find(kinds, {}, speed) == kinds.end();

    std::uint64_t rank = 0;
    for (const auto& [ratings, cpus] : kinds) {
        const ObjectBuilder kind = survey.machine.add(Kind::cpu_kind);
        kind.set(attr::cpus, cpus);
        if (!ratings.type.empty()) {
            kind.set(attr::core_type, ratings.type);
        }
        if (ranked) {
            kind.set(attr::performance_rank, rank++);
        }
        kind.set(attr::capacity, ratings.capacity);
        kind.set(attr::base_frequency, megahertz(ratings.base_khz));
        kind.set(attr::max_frequency, megahertz(ratings.max_khz));
    }
}

}  // namespace topofile::sysfs
