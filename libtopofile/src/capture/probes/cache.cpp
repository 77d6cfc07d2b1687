
#include <set>
#include <tuple>

#include "base/cpu_mask.hpp"
#include "base/units.hpp"
#include "capture/probes/probes.hpp"

namespace topofile::sysfs {
namespace {

constexpr std::uint32_t most_indexes = 31;

/// Which of a CPU's `indexK` folders have been read through another CPU.
struct Coverage {
    /// The indexes that the other CPU has. K means the same cache only between CPUs that have the same ones.
    std::uint32_t indexes = 0;
    std::uint32_t read = 0;
};

struct CacheDesign {
    std::optional<std::uint64_t> level;
    std::optional<std::string> type;
    std::optional<std::uint64_t> line_size;
    std::optional<std::uint64_t> ways;
};

struct DesignKey {
    std::uint32_t indexes = 0;
    std::uint32_t number = 0;
    std::optional<std::uint64_t> size;
    friend auto operator<=>(const DesignKey&, const DesignKey&) = default;
};

std::optional<std::string> parse_type(std::string_view text) {
    const std::string type = to_lower(text);
    return type == "data" || type == "instruction" || type == "unified" ? std::optional(type) : std::nullopt;
}

/// Lists are cheaper to read than masks, but a tree that was scaled up from a smaller machine's may have kept its
/// lists.
bool lists_are_wrong(const Survey& survey) {
    const std::uint32_t cpu = survey.online.last();
    const Dir index = survey.cpu_dir(cpu) / "cache/index0";
    const std::optional<CpuSet> list = index.read_list("shared_cpu_list");
    return list && !list->contains(cpu) && index.read_siblings("shared_cpu_list", "shared_cpu_map", cpu).has_value();
}

class CacheReader {
public:
    explicit CacheReader(Survey& survey)
        : survey_(survey),
          coverage_(survey.online.last() + 1),
          shares_l1_(coverage_.size()),
          threads_(coverage_.size()),
          masks_only_(lists_are_wrong(survey)) {
        for (const CpuSet& core : survey.cores) {
            for (const std::uint32_t cpu : core& survey.online) {
                threads_[cpu] = core.size();
            }
        }
    }

    void read_caches_of(std::uint32_t cpu) {
        const Coverage known = coverage_[cpu];
        if (shares_l1_[cpu] && known.read == known.indexes) {
            return;
        }
        const Dir caches = survey_.cpu_dir(cpu) / "cache";
        std::vector<Dir::Numbered> entries = caches.numbered("index");
        std::erase_if(entries, [](const Dir::Numbered& entry) { return entry.number > most_indexes; });
        std::uint32_t indexes = 0;
        for (const Dir::Numbered& entry : entries) {
            indexes |= 1U << entry.number;
        }
        for (const Dir::Numbered& entry : entries) {
            const std::uint32_t bit = 1U << entry.number;
            if (known.indexes == indexes && (known.read & bit) != 0) {
                continue;
            }
            for (const std::uint32_t sharer : read_cache(caches / entry.name, cpu, indexes, entry.number)) {
                Coverage& coverage = coverage_[sharer];
                coverage = {.indexes = indexes, .read = (coverage.indexes == indexes ? coverage.read : 0) | bit};
            }
        }
    }

private:
    [[nodiscard]] std::optional<CpuSet> sharers(const Dir& index, std::uint32_t cpu) const {
        std::optional<CpuSet> cpus = masks_only_ ? index.read_as("shared_cpu_map", "a hex mask", parse_mask)
                                                 : index.read_siblings("shared_cpu_list", "shared_cpu_map", cpu);
        if (cpus && cpus->empty()) {
            // Old Itanium kernels leave it empty for a core's own cache.
            cpus = (survey_.cpu_dir(cpu) / "topology").read_siblings("thread_siblings_list", "thread_siblings", cpu);
        }
        if (cpus && cpus->size() < threads_[cpu] && !masks_only_) {
            // Old kernels forget the list of a cache that Bulldozer's two cores share, but not its mask.
            const std::optional<CpuSet> mask = index.read_as("shared_cpu_map", "a hex mask", parse_mask);
            cpus = mask && mask->includes(*cpus) ? mask : cpus;
        }
        return cpus && cpus->contains(cpu) ? std::optional(*cpus & survey_.online) : std::nullopt;
    }

    /// Like cores have one design for each index and size, which saves two thirds of the files of a large machine.
    CacheDesign design_of(const Dir& index, const DesignKey& key) {
        const auto known = designs_.find(key);
        // A snapshot holds only the files that were read, also for a replay that does not compare the cores.
        if (known != designs_.end() && (survey_.like_cores || !index.read_text("level"))) {
            return known->second;
        }
        CacheDesign design{.level = index.read_unsigned("level", spec_of(AttributeId::level).max),
                           .type = index.read_as("type", "Data, Instruction or Unified", parse_type),
                           .line_size = index.read_unsigned("coherency_line_size"),
                           .ways = index.read_unsigned("ways_of_associativity")};
        if (key.size && design.level > 0U && design.type && design.line_size) {
            designs_.emplace(key, design);
        }
        return design;
    }

    /// Returns the CPUs that need not read it again.
    CpuSet read_cache(const Dir& index, std::uint32_t cpu, std::uint32_t indexes, std::uint32_t number) {
        const std::optional<CpuSet> cpus = sharers(index, cpu);
        if (!cpus) {
            return {};
        }
        const std::optional<std::uint64_t> size = index.read_as("size", "a size such as 32K", parse_bytes);
        const auto [level, type, line_size, ways] =
            design_of(index, {.indexes = indexes, .number = number, .size = size});
        if (level.value_or(0) == 0) {
            return {};
        }
        if (level == 1U) {
            for (const std::uint32_t thread : *cpus) {
                shares_l1_[thread] = true;
            }
        }
        if (!added_.emplace(*level, type.value_or(""), *cpus).second) {
            return *cpus;
        }
        const ObjectBuilder cache = survey_.machine.add(Kind::cache);
        cache.reserve(6);
        cache.set(attr::level, level);
        cache.set(attr::cache_type, type);
        cache.set(attr::cache_size, size);
        cache.set(attr::line_size, line_size);
        cache.set(attr::associativity, ways);
        cache.set(attr::cpus, *cpus);

        // A cluster that is just the cores of one L2 says nothing more than the cache does.
        if (const auto cluster = survey_.clusters.find(*cpus); level == 2U && cluster != survey_.clusters.end()) {
            cluster->second.remove();
        }
        return *cpus;
    }

    Survey& survey_;
    std::vector<Coverage> coverage_;
    /// A thread whose L1 was read through its sibling has no caches but the sibling's.
    std::vector<bool> shares_l1_;
    /// How many CPUs each one's core has.
    std::vector<std::size_t> threads_;
    bool masks_only_;
    std::map<DesignKey, CacheDesign> designs_;
    std::set<std::tuple<std::uint64_t, std::string, CpuSet>> added_;
};

}  // namespace

void probe_cache(Survey& survey) {
    CacheReader reader(survey);
    for (const std::uint32_t cpu : survey.online) {
        reader.read_caches_of(cpu);
    }
}

}  // namespace topofile::sysfs
