#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "model/describe.hpp"
#include "model/nesting.hpp"
#include "model/selector.hpp"
#include "render/block/drafting.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing::block {
namespace {

/// A longer list of numbers is given by its ends, or as a count.
constexpr std::size_t longest_list = 17;

std::string short_list(const CpuSet& numbers) {
    const std::string list = number_list(numbers);
    return list.size() <= longest_list ? list : fmt::format("{},...,{}", numbers.first(), numbers.last());
}

CpuSet numbers_of(const std::vector<Object>& objects) {
    CpuSet numbers;
    for (const Object object : objects) {
        numbers.add(selector_number(object));
    }
    return numbers;
}

/// `cores 0-7` or `24 cores`, in two parts.
Lines core_range(const std::vector<Object>& cores) {
    const std::string list = number_list(numbers_of(cores));
    const std::string noun =
        std::string(cores.front().kind() == Kind::cpu ? "CPU" : "core") + (cores.size() == 1 ? "" : "s");
    return list.size() <= longest_list ? Lines{noun, list} : Lines{fmt::to_string(cores.size()), noun};
}

std::uint64_t capacity_of(const Face& memory) {
    return memory.objects.front().get(memory.tone == Tone::cache ? attr::cache_size : attr::memory).value_or(0);
}

bool is_alike(const Face& one, const Face& other) {
    // The kernel and the firmware keep a little more of one node than of the next.
    const auto [less, more] = std::minmax({capacity_of(one), capacity_of(other)});
    const Object first = one.objects.front();
    const Object second = other.objects.front();
    return one.tone == other.tone && !one.is_marked() && !other.is_marked() && less >= more - more / 25 &&
           first.get(attr::memory_kind) == second.get(attr::memory_kind) &&
           first.cpus().empty() == second.cpus().empty();
}

bool is_alike(const Site& one, const Site& other) {
    const auto is_plain = [](const Site& site) {
        return site.branches.empty() && !site.face.is_marked() && site.face.tone != Tone::group;
    };
    return is_plain(one) && is_plain(other) && one.face.tone == other.face.tone &&
           one.cpus.size() * other.copies == other.cpus.size() * one.copies &&
           one.face.objects.size() * other.copies == other.face.objects.size() * one.copies &&
           std::ranges::equal(one.memories, other.memories,
                              [](const Face& a, const Face& b) { return is_alike(a, b); }) &&
           std::ranges::equal(one.inner, other.inner, [](const Site& a, const Site& b) { return is_alike(a, b); });
}

void join(Face& kept, const Face& twin) {
    kept.objects.insert(kept.objects.end(), twin.objects.begin(), twin.objects.end());
}

void join(Site& kept, const Site& twin) {
    join(kept.face, twin.face);
    kept.cpus |= twin.cpus;
    kept.copies += twin.copies;
    for (std::size_t index = 0; index < kept.memories.size(); ++index) {
        join(kept.memories[index], twin.memories[index]);
    }
    for (std::size_t index = 0; index < kept.inner.size(); ++index) {
        join(kept.inner[index], twin.inner[index]);
    }
}

/// Joins neighbours that are alike. `apart` keeps two from it.
template <class Apart>
void fold_sites(std::vector<Site>& sites, const Apart& apart) {
    std::vector<Site> kept;
    for (Site& site : sites) {
        if (!kept.empty() && !apart(kept.back(), site) && is_alike(kept.back(), site)) {
            join(kept.back(), site);
        } else {
            kept.push_back(std::move(site));
        }
    }
    sites = std::move(kept);
}

void fold_memories(std::vector<Face>& memories) {
    std::vector<Face> kept;
    for (Face& memory : memories) {
        const auto twin = std::ranges::find_if(kept, [&](const Face& other) { return is_alike(other, memory); });
        if (twin != kept.end()) {
            join(*twin, memory);
        } else {
            kept.push_back(std::move(memory));
        }
    }
    memories = std::move(kept);
}

void word_memory(Face& memory) {
    const Object first = memory.objects.front();
    const std::string times = memory.objects.size() > 1 ? fmt::format("{} × ", memory.objects.size()) : "";
    if (memory.tone == Tone::cache) {
        const std::string size = times + bytes_of(first, attr::cache_size);
        memory.wordings = {{{size + " memory-side cache"}, {size + " cache"}, {size, "cache"}, {size, "cache"}}};
        return;
    }
    const std::string name = "NUMA " + short_list(numbers_of(memory.objects));
    const std::string size = !first.get(attr::memory)   ? ""
                             : capacity_of(memory) == 0 ? "no memory"
                                                        : times + format_bytes(capacity_of(memory));
    const std::string kind =
        first.get(attr::memory_kind) == "dram" ? "" : memory_kind_name(text_of(first, attr::memory_kind));
    const std::string amount(trim(size + " " + kind));
    memory.wordings = {
        {{phrases({name, amount})}, {name, amount}, {name, size, kind}, {name, size, kind.substr(0, kind.find(' '))}}};
}

/// True if a core's number is that of its first CPU, so that either tells the other.
bool cores_go_by_cpus(const Topology& topology) {
    return std::ranges::all_of(topology.all(Kind::core), [](Object core) {
        return core.cpus().empty() || core.cpus().first() == selector_number(core);
    });
}

void word_cores(Site& site, bool hybrid, bool with_threads, bool with_cpus) {
    const std::vector<Object>& cores = site.face.objects;
    const std::string cpus = (site.cpus.size() == 1 ? "CPU " : "CPUs ") + number_list(site.cpus);
    if (cores.empty() || cores.front().kind() == Kind::cpu) {
        const Lines counted{fmt::to_string(site.cpus.size()), site.cpus.size() == 1 ? "CPU" : "CPUs"};
        const bool listed = cpus.size() <= longest_list + 5;
        const std::string brief = listed ? cpus : count_of(site.cpus.size(), "CPU");
        site.face.wordings = {{{cpus}, {brief}, {count_of(site.cpus.size(), "CPU")}, counted}};
        return;
    }
    const Lines range = core_range(cores);
    const std::string line = range[0] + " " + range[1];
    std::string type = with_threads ? count_of(cores.front().cpus().size(), "thread") + " each" : "";
    if (const auto kind = hybrid ? kind_of_core(cores.front()) : std::nullopt) {
        type = kind->get(attr::core_type).value_or(site.face.tone == Tone::small_core ? "slower" : "faster");
        std::ranges::replace(type, '_', '-');
        const auto differs = [&](Object core) {
            return !kind_of_core(core) || kind_of_core(core)->get(attr::core_type) != kind->get(attr::core_type);
        };
        type = std::ranges::none_of(cores, differs) ? type : site.face.tone == Tone::small_core ? "slower" : "faster";
    }
    site.face.wordings = {
        {{phrases({line, type}), with_cpus ? cpus : ""}, {line, type}, {range[0], range[1], type}, range}};
}

void add_shares(const Draft& draft, Site& site) {
    CpuSet ranks;
    for (const Rank& rank : draft.options.plan) {
        if (!rank.cpus.intersects(site.cpus)) {
            continue;
        }
        std::vector<Object> cores;
        std::ranges::copy_if(site.face.objects, std::back_inserter(cores),
                             [&](Object core) { return core.cpus().intersects(rank.cpus); });
        const bool whole = cores.size() == site.face.objects.size() || cores.empty();
        site.face.shares.push_back(
            {.rank = rank.rank, .part = whole ? "" : fmt::to_string(fmt::join(core_range(cores), " "))});
        ranks.add(rank.rank);
    }
    if (!ranks.empty()) {
        site.face.notes.push_back({.tone = Tone::rank,
                                   .text = (ranks.size() == 1 ? "Rank " : "Ranks ") + number_list(ranks),
                                   .ranks = ranks});
    }
}

std::string cache_text(Object package) {
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<Object>> by_level;
    for (const Object cache : package.descendants()) {
        if (cache.kind() == Kind::cache && cache.get(attr::level) == 3U && cache.get(attr::cache_size)) {
            by_level[{cache.cpus().size(), *cache.get(attr::cache_size)}].push_back(cache);
        }
    }
    if (by_level.empty()) {
        return "";
    }
    const Object cache = by_level.rbegin()->second.front();
    const auto cores = static_cast<std::size_t>(std::ranges::count(cache.descendants(), Kind::core, &Object::kind));
    const std::string size = bytes_of(cache, attr::cache_size) + " L3";
    if (by_level.size() > 1 && by_level.begin()->first.second != by_level.rbegin()->first.second) {
        return "up to " + size;
    }
    return cache.cpus() == package.cpus() ? size
                                          : size + (cores > 1 ? fmt::format(" for each {} cores", cores) : " a core");
}

std::vector<KeyEntry> host_entries(const Draft& draft) {
    std::vector<KeyEntry> entries;
    std::map<std::string, CpuSet> by_text;
    for (const Object package : draft.topology.all(Kind::package)) {
        if (package.cpus().empty() && !draft.topology.machine().cpus().empty()) {
            continue;
        }
        std::set<std::size_t> threads;
        for (const Object core : package.descendants()) {
            if (core.kind() == Kind::core) {
                threads.insert(core.cpus().size());
            }
        }
        const std::string smt =
            threads.empty() || *threads.rbegin() < 2
                ? ""
                : fmt::format("{}{} threads a core", threads.size() > 1 ? "up to " : "", *threads.rbegin());
        const bool brief = draft.economy.short_key;
        by_text[phrases({model_of(package), brief ? "" : smt, brief ? "" : cache_text(package)})].add(
            selector_number(package));
    }
    for (const auto& [text, numbers] : by_text) {
        if (!text.empty() && !draft.outliner.hides("package")) {
            const std::string name = by_text.size() > 1    ? "CPU " + short_list(numbers) + ": "
                                     : draft.needs_names() ? "CPU: "
                                                           : "";
            entries.push_back({.text = name + text});
        }
    }
    std::map<std::string, std::size_t> modules;
    for (const Object dimm : draft.topology.all(Kind::dimm)) {
        if (const auto speed = dimm.get(attr::configured_speed); dimm.get(attr::size)) {
            ++modules[std::string(trim(bytes_of(dimm, attr::size) + " " + text_of(dimm, attr::technology))) +
                      (speed ? fmt::format(" at {} MT/s", *speed) : "")];
        }
    }
    const auto counted =
        mapped(modules, [](const auto& sort) { return fmt::format("{} × {}", sort.second, sort.first); });
    if (!counted.empty() && !draft.economy.short_key && !draft.outliner.hides("dimm")) {
        entries.push_back({.tone = Tone::memory, .text = "Modules: " + phrases(counted)});
    }
    return entries;
}

}  // namespace

void name_hosts(Draft& draft) {
    Diagram& diagram = draft.diagram;
    if (draft.economy.folded_sites) {
        fold_sites(diagram.hosts, [&](const Site& one, const Site& other) {
            return std::ranges::any_of(diagram.shared, [&](const SharedMemory& memory) {
                return memory.cpus.intersects(one.cpus) != memory.cpus.intersects(other.cpus);
            });
        });
        for (Site& host : diagram.hosts) {
            fold_sites(host.inner, [](const Site& one, const Site& /*other*/) { return one.level == Level::cores; });
        }
    }
    bool hybrid = false;
    each_site(diagram.hosts, [&](const Site& site) { hybrid = hybrid || site.face.tone == Tone::small_core; });
    const bool with_threads = cores_differ_in_threads(draft.topology);
    const bool with_cpus = !cores_go_by_cpus(draft.topology) && draft.options.plan.empty() && !draft.economy.low;
    each_site(diagram.hosts, [&](Site& site) {
        if (draft.options.fold) {
            fold_memories(site.memories);
        }
        std::ranges::for_each(site.memories, word_memory);
        if (site.level == Level::cores) {
            word_cores(site, hybrid, with_threads, with_cpus);
            add_shares(draft, site);
        } else if (!site.face.objects.empty()) {
            site.face.wordings = always({"CPU " + short_list(numbers_of(site.face.objects))});
        } else if (site.face.tone == Tone::package && site.inner.empty() && site.memories.empty()) {
            site.face.wordings = always({"Host"});
        }
    });
    for (SharedMemory& memory : diagram.shared) {
        word_memory(memory.face);
    }
    if (draft.options.fold) {
        fold_memories(diagram.far_memories);
    }
    for (Face& memory : diagram.far_memories) {
        word_memory(memory);
        memory.wordings[0].front() = phrases({memory.wordings[0].front(), "no CPUs"});
    }
    const std::vector<KeyEntry> entries = host_entries(draft);
    diagram.key.insert(diagram.key.begin(), entries.begin(), entries.end());
}

}  // namespace topofile::drawing::block
