#include <fmt/format.h>
#include <set>

#include "base/lists.hpp"
#include "capture/probes/cpu_model.hpp"
#include "capture/probes/probes.hpp"

namespace topofile::sysfs {
namespace {

/// The files of one level in a CPU's `topology` folder.
struct Level {
    std::string_view id;
    std::string_view members;
    std::string_view old_members;
};

constexpr Level core_level{.id = "core_id", .members = "core_cpus", .old_members = "thread_siblings"};
constexpr Level cluster_level{.id = "cluster_id", .members = "cluster_cpus"};
constexpr Level die_level{.id = "die_id", .members = "die_cpus"};
constexpr Level package_level{.id = "physical_package_id", .members = "package_cpus", .old_members = "core_siblings"};
constexpr Level book_level{.id = "book_id", .members = "book_siblings"};
constexpr Level drawer_level{.id = "drawer_id", .members = "drawer_siblings"};

struct Unit {
    CpuSet cpus;
    /// The `topology` folder of one of its CPUs.
    Dir dir;
};

std::optional<CpuSet> read_members(const Dir& topology, const Level& level, std::uint32_t cpu) {
    for (const std::string_view mask : {level.members, level.old_members}) {
        auto cpus = mask.empty() ? std::nullopt : topology.read_siblings(std::string(mask) + "_list", mask, cpu);
        if (cpus && !cpus->empty()) {
            return cpus;
        }
    }
    return std::nullopt;
}

class CpuTree {
public:
    explicit CpuTree(Survey& survey) : survey_(survey), info_(survey.root) {}

    void add_all() {
        add_cores();
        for (const Unit& unit : packages()) {
            info_.describe(survey_.packages.emplace_back(add(Kind::package, unit, package_level)), unit.cpus);
        }
        for (const Unit& unit : extra_units(die_level)) {
            add(Kind::die, unit, die_level);
        }
        // On x86, a cluster is only another name for the cores that share an L2.
        for (const Unit& unit : info_.is_x86() ? std::vector<Unit>() : extra_units(cluster_level)) {
            survey_.clusters.emplace(unit.cpus, add(Kind::cluster, unit, cluster_level));
        }
        for (const Unit& unit : extra_units(book_level)) {
            add(Kind::group, unit, book_level).set(attr::subtype, "Book");
        }
        for (const Unit& unit : extra_units(drawer_level)) {
            add(Kind::group, unit, drawer_level).set(attr::subtype, "Drawer");
        }
    }

private:
    [[nodiscard]] Dir topology_of(std::uint32_t cpu) const { return survey_.cpu_dir(cpu) / "topology"; }

    ObjectBuilder add(Kind kind, const Unit& unit, const Level& level) {
        const ObjectBuilder object = survey_.machine.add(kind);
        object.set(attr::id, unit.dir.read_id(level.id));
        object.set(attr::cpus, unit.cpus);
        known_sets_.insert(unit.cpus);
        return object;
    }

    /// Reads each unit once, from the first of its CPUs that tells.
    [[nodiscard]] std::vector<Unit> units(const Level& level) const {
        std::vector<Unit> found;
        CpuSet unplaced = survey_.online;
        for (const std::uint32_t cpu : survey_.online) {
            const Dir dir = unplaced.contains(cpu) ? topology_of(cpu) : Dir();
            const std::optional<CpuSet> members = dir ? read_members(dir, level, cpu) : std::nullopt;
            if (!members) {
                continue;
            }
            if (const CpuSet taken = (*members & survey_.online) - unplaced; !taken.empty()) {
                dir.warn(std::string(level.members) + "_list",
                         fmt::format("holds CPU {}, whose own file does not hold CPU {}", taken.first(), cpu));
            }
            found.push_back({.cpus = *members & unplaced, .dir = dir});
            unplaced = unplaced - *members;
        }
        return found;
    }

    /// Splits CPUs by their id at that level. Those without one are left out.
    [[nodiscard]] std::vector<Unit> units_by_id(const CpuSet& cpus, const Level& level) const {
        std::map<std::uint64_t, Unit> by_id;
        for (const std::uint32_t cpu : cpus) {
            const Dir dir = topology_of(cpu);
            if (const auto id = dir.read_id(level.id)) {
                by_id.try_emplace(*id, Unit{.dir = dir}).first->second.cpus.add(cpu);
            }
        }
        return mapped(by_id, [](auto& entry) { return std::move(entry.second); });
    }

    [[nodiscard]] std::vector<Unit> packages() const {
        std::vector<Unit> found = units(package_level);
        return found.empty() ? units_by_id(survey_.online, package_level) : found;
    }

    /// The units of a level that most machines lack, or fill in with the CPUs of a core or a package.
    [[nodiscard]] std::vector<Unit> extra_units(const Level& level) const {
        const Dir first = topology_of(survey_.online.first());
        if (!first.read_signed(level.id) && !read_members(first, level, survey_.online.first())) {
            return {};
        }
        std::vector<Unit> found = units(level);
        std::erase_if(found, [this](const Unit& unit) {
            return unit.cpus.size() == 1 || unit.cpus == survey_.online || known_sets_.contains(unit.cpus);
        });
        return found;
    }

    void add_cores() {
        std::vector<bool> in_core(survey_.online.last() + 1);
        const bool split_siblings = info_.has_compute_units();
        for (const Unit& siblings : units(core_level)) {
            std::vector<Unit> cores = split_siblings ? units_by_id(siblings.cpus, core_level) : std::vector<Unit>();
            if (cores.empty()) {
                cores.push_back(siblings);
            }
            for (const Unit& core : cores) {
                add(Kind::core, core, core_level);
                survey_.cores.push_back(core.cpus);
                for (const std::uint32_t cpu : core.cpus) {
                    in_core[cpu] = true;
                }
            }
        }
        for (const std::uint32_t cpu : survey_.online) {
            survey_.machine.add(Kind::cpu).set(attr::id, cpu);
            if (!in_core[cpu]) {
                survey_.cores.emplace_back(cpu, cpu);
            }
        }
    }

    Survey& survey_;
    CpuInfo info_;
    std::set<CpuSet> known_sets_;
};

/// For a tree without the `online` list. An offline CPU says so, or has at least lost its `topology`.
CpuSet online_by_folder(const Survey& survey, const CpuSet& listed) {
    CpuSet not_off;
    CpuSet with_topology;
    for (const std::uint32_t cpu : listed) {
        const Dir dir = survey.cpu_dir(cpu);
        if (dir.read_unsigned("online") != 0U) {
            not_off.add(cpu);
            if (dir / "topology") {
                with_topology.add(cpu);
            }
        }
    }
    return with_topology.empty() ? not_off : with_topology;
}

}  // namespace

void find_online_cpus(Survey& survey) {
    const Dir cpus = survey.root / "sys/devices/system/cpu";
    CpuSet online = cpus.read_list("online").value_or(CpuSet());
    CpuSet present = cpus.read_list("present").value_or(CpuSet());
    if (online.empty() || present.empty()) {
        CpuSet listed;
        for (const Dir::Numbered& entry : cpus.numbered("cpu")) {
            listed.add(entry.number);
        }
        present |= listed;
        online = online.empty() ? online_by_folder(survey, listed) : online;
    }
    survey.online = online;
    survey.machine.set(attr::cpus, online);
    if (const CpuSet offline = present - online; !offline.empty()) {
        survey.machine.set(attr::offline_cpus, offline);
        if (const CpuSet unplugged = offline - cpus.read_list("enabled").value_or(present); !unplugged.empty()) {
            survey.machine.set(attr::unplugged_cpus, unplugged);
        }
    }
}

void probe_cpu(Survey& survey) { CpuTree(survey).add_all(); }

}  // namespace topofile::sysfs
