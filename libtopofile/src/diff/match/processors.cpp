#include <algorithm>
#include <unordered_set>

#include "diff/match/locality.hpp"
#include "diff/match/match.hpp"
#include "model/affinity.hpp"
#include "model/selector.hpp"
#include "model/values.hpp"

// CPU numbers and core ids only break ties here. What must agree is the shape: how many cores lie in each package and
// NUMA node.
namespace topofile::diffing {
namespace {

std::optional<Trait> by_id(Object object) { return object.get(attr::id); }

void match_packages(Match& match) {
    BothSides<std::vector<Object>> packages;
    for (const Side side : sides) {
        const auto all = match.all(Kind::package)[side];
        packages[side].assign(all.begin(), all.end());
        std::ranges::stable_sort(packages[side], {}, by_id);
    }
    Candidates candidates(match, {packages.golden, packages.other});
    // Some firmware gives all packages one id. Their CPUs then tell them apart, as far as they kept their numbers.
    candidates.pair_within(
        [](Object package) { return trait_of(by_id(package)); },
        [&](Candidates::Group golden, Candidates::Group other) {
            for (const Object package : golden.size() > 1 || other.size() > 1 ? other : Candidates::Group()) {
                const auto cpu =
                    package.cpus().empty() ? std::nullopt : find_cpu(golden.front(), package.cpus().first());
                const auto was = cpu ? enclosing(*cpu, Kind::package) : std::nullopt;
                if (was && !match.paired(*was) && by_id(*was) == by_id(package) &&
                    (was->cpus().includes(package.cpus()) || package.cpus().includes(was->cpus()))) {
                    match.pair(*was, package);
                }
            }
        });
    if (packages.golden.size() != packages.other.size()) {
        candidates.pair_by(by_id);
        candidates.pair_by([](Object package) { return trait_of(package.cpus()); });
    }
    candidates.pair_in_order();
}

/// Which package and NUMA node each core lies in.
class Homes {
public:
    explicit Homes(const Match& match) : match_(match) {
        for (const Side side : sides) {
            CpuSet outside = match.topology(side).machine().cpus();
            for (const Object package : match.all(Kind::package)[side]) {
                outside = outside - package.cpus();
            }
            packages_known_ = packages_known_ && outside.empty();
            for (const Object node : match.all(Kind::numa)[side]) {
                std::vector<std::optional<Object>>& nodes = node_of_cpu_[side];
                for (const std::uint32_t cpu : node.cpus()) {
                    nodes.resize(std::max<std::size_t>(nodes.size(), cpu + 1));
                    nodes[cpu] = nodes[cpu].value_or(node);
                }
            }
        }
    }

    [[nodiscard]] std::optional<Object> node(Object core) const {
        const auto& nodes = node_of_cpu_[match_.side_of(core)];
        return core.cpus().first() < nodes.size() ? nodes[core.cpus().first()] : std::nullopt;
    }
    [[nodiscard]] Trait package(Object object) const {
        const auto found = object.kind() == Kind::numa ? package_near(object) : enclosing(object, Kind::package);
        return packages_known_ && found ? match_.identity(*found) : 0;
    }
    [[nodiscard]] Trait both(Object core) const {
        const auto found = node(core);
        return trait_of(package(core), found ? match_.identity(*found) : 0);
    }

private:
    const Match& match_;
    bool packages_known_ = true;
    BothSides<std::vector<std::optional<Object>>> node_of_cpu_;
};

void match_cpu_nodes(Match& match, const Homes& homes) {
    const auto first_core_id = [](Object node) {
        const auto cpu = find_cpu(node, node.cpus().first());
        const auto core = cpu ? enclosing(*cpu, Kind::core) : std::nullopt;
        return core ? core->get(attr::id) : std::nullopt;
    };
    Candidates nodes(match, match.all(Kind::numa), [](Object node) { return !node.cpus().empty(); });
    nodes.pair_by([&](Object node) { return trait_of(homes.package(node), node.cpus(), by_id(node)); });
    nodes.pair_by([&](Object node) { return trait_of(homes.package(node), node.cpus(), first_core_id(node)); });
    nodes.pair_evenly_by([&](Object node) { return homes.package(node); });
    nodes.pair_by([&](Object node) { return trait_of(homes.package(node), node.cpus().first()); });
    nodes.pair_by([&](Object node) { return trait_of(homes.package(node), by_id(node)); });
    nodes.pair_by([&](Object node) { return homes.package(node); });
    // A node that spans packages may have lost its first.
    nodes.pair_within(by_id, [&](Candidates::Group golden, Candidates::Group other) {
        if (golden.front().cpus().includes(other.front().cpus()) ||
            other.front().cpus().includes(golden.front().cpus())) {
            nodes.pair_up(golden, other);
        }
    });
}

/// True if each side has core ids that the other lacks, as when two chips have different cores fused off. Ids cannot
/// then tell which core is gone.
bool core_ids_disagree(const Match& match, const Homes& homes) {
    if (match.topology(Side::golden).machine().cpus() == match.topology(Side::other).machine().cpus()) {
        return false;  // None is gone.
    }
    BothSides<std::vector<Trait>> ids;
    for (const Side side : sides) {
        for (const Object core : match.cores[side]) {
            ids[side].push_back(trait_of(homes.both(core), by_id(core)));
        }
        std::ranges::sort(ids[side]);
    }
    return !std::ranges::includes(ids.golden, ids.other) && !std::ranges::includes(ids.other, ids.golden);
}

/// The serials of the cores that the other side lists as offline, provided that it numbers its CPUs alike.
std::unordered_set<std::uint32_t> offline_cores(const Match& match) {
    const BothSides<CpuSet> offline{offline_cpus_of(match.topology(Side::golden).machine()),
                                    offline_cpus_of(match.topology(Side::other).machine())};
    const auto numbered_alike = [&](Object node) {
        const auto partner = match.partner(node);
        return !partner || node.cpus() - offline.other == partner->cpus() - offline.golden;
    };
    std::unordered_set<std::uint32_t> serials;
    if (offline.golden == offline.other || !std::ranges::all_of(match.all(Kind::numa).golden, numbered_alike)) {
        return serials;
    }
    BothSides<std::size_t> remaining{};
    for (const Side side : sides) {
        for (const Object core : match.cores[side]) {
            if (offline[opposite(side)].includes(core.cpus())) {
                serials.insert(match.serial(core));
            } else {
                ++remaining[side];
            }
        }
    }
    return remaining.golden == remaining.other ? serials : std::unordered_set<std::uint32_t>();
}

void match_cores(Match& match, const Homes& homes) {
    const auto all_cores = match.all(Kind::core);
    const bool cores_known = !all_cores.golden.empty() && !all_cores.other.empty();
    for (const Side side : sides) {
        for (const Object object : match.topology(side).objects()) {
            const bool bare_cpu = object.kind() == Kind::cpu && (!cores_known || object.parent()->kind() != Kind::core);
            if ((bare_cpu || (cores_known && object.kind() == Kind::core)) && !object.cpus().empty()) {
                match.cores[side].push_back(object);
            }
        }
    }
    const auto offline = core_ids_disagree(match, homes) ? offline_cores(match) : std::unordered_set<std::uint32_t>();
    Candidates cores(match, {match.cores.golden, match.cores.other},
                     [&](Object core) { return !offline.contains(match.serial(core)); });
    cores.pair_by([&](Object core) { return trait_of(homes.both(core), by_id(core), core.cpus().first()); });
    cores.pair_by([&](Object core) { return trait_if_known(by_id(core), homes.both(core)); });
    cores.pair_by([&](Object core) { return trait_of(homes.both(core), core.cpus().first()); });
    cores.pair_by([&](Object core) { return homes.both(core); });
    cores.pair_by([&](Object core) { return trait_if_known(by_id(core), homes.package(core)); });
    cores.pair_by([&](Object core) { return homes.package(core); });
}

void match_threads(Match& match, Object before, Object after) {
    // Most cores are unchanged, and there are many.
    if (before.cpus() == after.cpus() &&
        std::ranges::equal(before.children(), after.children(), {}, &Object::kind, &Object::kind)) {
        for (std::size_t index = 0; index < before.children().size(); ++index) {
            if (const Object child = before.children()[index]; child.kind() == Kind::cpu) {
                match.pair(child, after.children()[index]);
            }
        }
        return;
    }
    Candidates threads(match, {before.children(), after.children()},
                       [](Object child) { return child.kind() == Kind::cpu; });
    threads.pair_by(by_id);
    threads.pair_in_order();
}

/// A core that is in another node now shows that the nodes were drawn anew, and so have no counterparts.
void find_redrawn_nodes(Match& match, const Homes& homes) {
    std::unordered_set<std::uint32_t> redrawn;
    for (const Object core : match.cores.golden) {
        const auto partner = match.partner(core);
        const auto from = homes.node(core);
        const auto to = partner ? homes.node(*partner) : std::nullopt;
        if (from && to && match.partner(*from) != to) {
            redrawn.insert({match.identity(*from), match.identity(*to)});
        }
    }
    for (const Side side : sides) {
        std::ranges::copy_if(match.all(Kind::numa)[side], std::back_inserter(match.redrawn_nodes[side]),
                             [&](Object node) { return redrawn.contains(match.identity(node)); });
    }
    for (const Object node : match.redrawn_nodes.golden) {
        match.unpair(node);
    }
}

/// A cache, die, cluster or CPU kind that a core belongs to.
struct Level {
    Trait name;
    Object object;
};

void collect_levels(const Match& match, Object core, std::vector<Level>& levels) {
    const auto collect = [&](Object object) {
        if (object.kind() == Kind::cache) {
            const bool for_code = object.get(attr::cache_type) == "instruction";
            const Trait name = kind_count + 2 * *object.get(attr::level) + (for_code ? 1 : 0);
            // Some machines show a cache for each thread; the first stands for them.
            if (std::ranges::find(levels, name, &Level::name) == levels.end()) {
                levels.push_back({name, object});
            }
        } else if (KindSet{Kind::die, Kind::cluster, Kind::cpu_kind}.contains(object.kind())) {
            levels.push_back({static_cast<Trait>(object.kind()), object});
        }
    };
    levels.clear();
    std::ranges::for_each(enclosing(core, Kind::core).value_or(core).children(), collect);
    for (auto above = core.parent(); above; above = above->parent()) {
        collect(*above);
    }
    for (const Object kind : match.all(Kind::cpu_kind)[match.side_of(core)]) {
        if (kind.cpus().contains(core.cpus().first())) {
            collect(kind);
        }
    }
}

/// Pairs each level of a core with the same level of its partner.
void match_levels(Match& match, const BothSides<std::vector<Level>>& levels) {
    for (const Side side : sides) {
        for (const Level& level : levels[side]) {
            const auto answer = std::ranges::find(levels[opposite(side)], level.name, &Level::name);
            if (answer == levels[opposite(side)].end()) {
                if (level.object.kind() == Kind::cache) {
                    match.unanswered_caches[side].push_back(level.object);
                }
            } else if (side == Side::golden && match.partner(level.object) != answer->object) {
                if (match.paired(level.object) || match.paired(answer->object)) {
                    match.regrouped.push_back(level.object);
                } else {
                    match.pair(level.object, answer->object);
                }
            }
        }
    }
}

/// The short way for like machines that were loaded together, and so share their attributes. It pairs what is in two
/// cores, if an earlier core has seen to all that is above them.
bool pair_shared_parts(Match& match, Object before, Object after) {
    const auto attributes = [](Object part) { return slots_of(part).data(); };
    if (before.kind() != Kind::core || before.parent()->kind() != Kind::cache ||
        match.partner(*before.parent()) != after.parent() || !match.all(Kind::cpu_kind).golden.empty() ||
        !std::ranges::equal(before.children(), after.children(), {}, attributes, attributes)) {
        return false;
    }
    for (std::size_t index = 0; index < before.children().size(); ++index) {
        if (kinds::cpu_tree.contains(before.children()[index].kind())) {
            match.pair(before.children()[index], after.children()[index]);
        }
    }
    return true;
}

}  // namespace

void match_processors(Match& match) {
    const auto cpus = match.all(Kind::cpu);
    const auto either_lacks = [&](std::string_view topic) {
        return std::ranges::any_of(sides, [&](Side side) {
            return is_reported(match.topology(side).machine()) && lacks_topic(match.topology(side).machine(), topic);
        });
    };
    if (!match.both_see(Sight::processors) || cpus.golden.empty() || cpus.other.empty() || either_lacks("threads")) {
        // Firmware lists packages without their CPUs.
        match_packages(match);
        Candidates(match, match.all(Kind::numa)).pair_by(by_id);

        return;
    }
    match_packages(match);
    const Homes homes(match);
    if (match.coverage.golden.is_restricted() || match.coverage.other.is_restricted() || either_lacks("numa")) {
        // With part of the machine left out, its shape says nothing.
        Candidates(match, match.all(Kind::numa)).pair_by(by_id);
        match_cores(match, homes);
    } else {
        match_cpu_nodes(match, homes);
        match_cores(match, homes);
        find_redrawn_nodes(match, homes);
    }

    BothSides<std::vector<Level>> levels;
    for (const Object core : match.cores.golden) {
        if (const auto partner = match.partner(core); partner && !pair_shared_parts(match, core, *partner)) {
            match_threads(match, core, *partner);
            collect_levels(match, core, levels.golden);
            collect_levels(match, *partner, levels.other);
            match_levels(match, levels);
        }
    }
    Candidates(match, match.all(Kind::group)).pair_by([](Object group) { return trait_of(group.cpus()); });
}

}  // namespace topofile::diffing
