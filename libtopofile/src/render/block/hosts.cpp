#include <algorithm>

#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/nesting.hpp"
#include "model/selector.hpp"
#include "model/sources.hpp"
#include "render/block/drafting.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing::block {
namespace {

/// More last-level caches than this are drawn only if devices are near them.
constexpr std::size_t most_caches_drawn = 16;

class HostWalk {
public:
    explicit HostWalk(Draft& draft)
        : draft_(draft),
          outliner_(draft.outliner),
          topology_(draft.topology),
          hosts_(draft.diagram.hosts),
          online_(topology_.machine().cpus()) {
        // A report may give the CPUs of each node, and nothing else of them.
        for (const Object node : online_.empty() ? topology_.all(Kind::numa) : std::span<const Object>()) {
            online_ |= node.cpus();
        }
    }

    void run() {
        add_packages();
        add_domains();
        add_cores();
        index_sites();
        for (const auto objects : {topology_.all(Kind::numa), outliner_.marks.other_ghosts()}) {
            for (const Object node : objects) {
                if (node.kind() == Kind::numa) {
                    add_memory(node);
                }
            }
        }
        for (auto& [near, top] : draft_.trees) {
            site_for(near).branches.push_back(std::move(top));
        }
        add_marks();
        add_strays();
    }

private:
    void add_packages() {
        // Without CPU numbers, nothing says which package a node and its devices belong to.
        const bool by_nodes =
            outliner_.hides("package") || (topology_.machine().cpus().empty() && !topology_.all(Kind::numa).empty());
        for (const Object package : by_nodes ? std::span<const Object>() : topology_.all(Kind::package)) {
            if (package.cpus().empty() && !online_.empty()) {
                ++draft_.left_out["empty package"];
                continue;
            }
            hosts_.push_back({.face = {.objects = {package}}, .cpus = package.cpus()});
            covered_ |= package.cpus();
        }
        draft_.diagram.joins_packages = hosts_.size() == 2 && topology_.all(Kind::package).size() == 2;
        index_sites();
    }

    /// A node is a domain inside its package, or a host by itself where there are no packages.
    void add_domains() {
        std::vector<Object> nodes(topology_.all(Kind::numa).begin(), topology_.all(Kind::numa).end());
        std::ranges::stable_sort(nodes, {}, [](Object node) { return node.cpus().size(); });
        // In a file that was restricted to some CPUs, the other nodes still have their devices.
        std::set<std::uint32_t> with_devices;
        for (const auto& [near, top] : draft_.trees) {
            if (const auto node = node_without_cpus(near)) {
                with_devices.insert(node->index());
            }
        }
        CpuSet taken;
        std::vector<Site> loose;
        for (const Object node : outliner_.hides("numa") ? std::vector<Object>() : nodes) {
            const CpuSet cpus = node.cpus() & online_;
            if (cpus.intersects(taken) || (cpus.empty() && !online_.empty() && !with_devices.contains(node.index()))) {
                continue;
            }
            Site* const host = innermost(cpus);
            if (host != nullptr && host->cpus != cpus && !draft_.economy.no_domains) {
                host->inner.push_back(
                    {.level = Level::domain, .face = {.tone = Tone::domain}, .cpus = cpus, .node = node});
                taken |= cpus;
            } else if (!cpus.intersects(covered_)) {
                loose.push_back({.cpus = cpus, .node = node});
                taken |= cpus;
            }
        }
        const auto by_node = [](const Site& site) { return selector_number(*site.node); };
        for (Site& host : hosts_) {
            std::ranges::sort(host.inner, {}, by_node);
            if (CpuSet rest = host.cpus - taken; !host.inner.empty() && !rest.empty()) {
                host.inner.push_back({.level = Level::domain, .face = {.tone = Tone::domain}, .cpus = std::move(rest)});
            }
        }
        std::ranges::sort(loose, {}, by_node);
        std::ranges::move(loose, std::back_inserter(hosts_));
        if (CpuSet rest = online_ - covered_ - taken; hosts_.empty() || !rest.empty()) {
            hosts_.push_back({.cpus = std::move(rest)});
        }
        index_sites();
    }

    /// The last-level cache of a core, if it shares that with others.
    static std::optional<Object> shared_cache(Object core) {
        for (auto above = core.parent(); above; above = above->parent()) {
            if (above->kind() == Kind::cache && above->get(attr::level) == 3U) {
                return above;
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] bool splits_by_cache() {
        if (outliner_.hides("cache") || outliner_.hides("l3") || draft_.economy.whole_domains ||
            draft_.economy.no_domains) {
            return false;
        }
        const auto is_near_one = [&](const std::pair<Object, Branch>& tree) {
            const CpuSet& cpus = near_cpus(tree.first);
            const auto cpu = cpus.empty() ? std::nullopt : find_cpu(topology_.machine(), cpus.first());
            const auto cache = cpu ? shared_cache(*cpu) : std::nullopt;
            const Site* const site = innermost(cpus);
            return cache && site != nullptr && cache->cpus().includes(cpus) && !cache->cpus().includes(site->cpus);
        };
        const auto caches = static_cast<std::size_t>(std::ranges::count_if(
            topology_.all(Kind::cache), [](Object cache) { return cache.get(attr::level) == 3U; }));
        return std::ranges::any_of(draft_.trees, is_near_one) ||
               (topology_.gpus().empty() && caches <= most_caches_drawn &&
                caches * 3 <= topology_.all(Kind::core).size());
    }

    void add_cores() {
        if (outliner_.hides("core") || outliner_.hides("cpu")) {
            return;
        }
        const bool by_cache = splits_by_cache();
        const bool by_threads = cores_differ_in_threads(topology_);
        std::map<std::tuple<const Site*, Tone, std::uint32_t, std::size_t>, std::size_t> places;
        for (const Object core : topology_.all(topology_.all(Kind::core).empty() ? Kind::cpu : Kind::core)) {
            Site* const site =
                core.cpus().empty() ? nullptr : innermost(CpuSet(core.cpus().first(), core.cpus().first()));
            if (site == nullptr) {
                continue;
            }
            const Tone tone = tone_of(topology_, core);
            const auto cache = by_cache ? shared_cache(core) : std::nullopt;
            const auto [place, is_new] = places.try_emplace(
                {site, tone, cache ? cache->index() : 0, by_threads ? core.cpus().size() : 0}, site->inner.size());
            if (is_new) {
                site->inner.push_back({.level = Level::cores, .face = {.tone = tone}});
            }
            site->inner[place->second].face.objects.push_back(core);
            site->inner[place->second].cpus |= core.cpus();
        }
        each_site(hosts_, [](Site& site) {
            if (site.level != Level::cores && site.inner.empty() && !site.cpus.empty()) {
                site.inner.push_back({.level = Level::cores, .face = {.tone = Tone::core}, .cpus = site.cpus});
            }
        });
    }

    /// Notes for each CPU the sites around it, from the outside in.
    void index_sites() {
        around_.clear();
        by_node_.clear();
        each_site(hosts_, [&](Site& site) {
            around_.resize(std::max<std::size_t>(around_.size(), site.cpus.empty() ? 0 : site.cpus.last() + 1));
            for (const std::uint32_t cpu : site.cpus) {
                around_[cpu].push_back(&site);
            }
            if (site.node) {
                by_node_.emplace(site.node->index(), &site);
            }
        });
    }

    /// Null if no host holds all of these CPUs.
    Site* innermost(const CpuSet& given, Level lowest = Level::cores) {
        const CpuSet cpus = given & online_;
        Site* found = nullptr;
        for (Site* const site :
             cpus.empty() || cpus.first() >= around_.size() ? std::span<Site*>() : around_[cpus.first()]) {
            found = site->level >= lowest && site->cpus.includes(cpus) ? site : found;
        }
        return found;
    }

    void add_memory(Object node) {
        const bool ghost = outliner_.marks.is_ghost(node);
        if (outliner_.hides(node) || (!ghost && draft_.nodes_elsewhere.contains(node.index()))) {
            return;
        }
        const auto own = ghost ? by_node_.end() : by_node_.find(node.index());
        if (own == by_node_.end() && node.cpus().empty() && node.get(attr::memory) == 0U &&
            !outliner_.singles_out(node)) {
            ++draft_.left_out["empty NUMA node"];
            return;
        }
        Face face{.tone = Tone::memory, .objects = {node}, .ghost = ghost, .notes = outliner_.marks.take(node)};
        const CpuSet cpus = cpus_beside(node) & online_;
        Site* const site = own != by_node_.end() ? own->second : innermost(cpus, Level::domain);
        if (site == nullptr && !cpus.empty()) {
            draft_.diagram.shared.push_back({.face = std::move(face), .cpus = cpus});
            return;
        }
        std::vector<Face>& memories = site != nullptr ? site->memories : draft_.diagram.far_memories;
        memories.push_back(std::move(face));
        for (const Object cache : children_of_kind(node, Kind::memory_cache)) {
            if (!ghost && !outliner_.hides("cache")) {
                memories.push_back({.tone = Tone::cache, .objects = {cache}});
            }
        }
    }

    /// The node of a device, or of a ghost, that is near no CPUs which the input lists.
    [[nodiscard]] std::optional<Object> node_without_cpus(Object device) const {
        const auto home = local_cpus_of(device).empty() ? home_node(device) : std::nullopt;
        return home ? find_numa(topology_.machine(), selector_number(*home)) : std::nullopt;
    }

    Site& site_for(Object near) {
        const auto home = node_without_cpus(near);
        if (const auto own = home ? by_node_.find(home->index()) : by_node_.end(); own != by_node_.end()) {
            return *own->second;
        }
        Site* const site = innermost(near_cpus(near));
        return site != nullptr ? *site : hosts_.size() == 1 ? hosts_.front() : anywhere_;
    }

    /// A core that is gone is marked where its neighbours are.
    Site* site_of_mark(Object object) {
        const bool gone = !object.cpus().intersects(online_) && object.kind() != Kind::package;
        return gone && kinds::cpu_tree.contains(object.parent()->kind())
                   ? site_of_mark(*object.parent())
                   : innermost(object.cpus(), object.kind() == Kind::package ? Level::host : Level::cores);
    }

    /// The marks of cores, caches and the like go to the box around them.
    void add_marks() {
        for (const auto objects : {topology_.objects(), outliner_.marks.other_ghosts()}) {
            for (const Object object : objects) {
                Site* const site = kinds::cpu_tree.contains(object.kind()) && outliner_.marks.singles_out(object)
                                       ? site_of_mark(object)
                                       : nullptr;
                Site* const shown =
                    site != nullptr && site->level == Level::domain ? innermost(site->cpus, Level::host) : site;
                for (Note& note : shown != nullptr ? outliner_.marks.take(object) : std::vector<Note>()) {
                    if (note.tone != Tone::rank) {
                        note.text = shown->face.objects == std::vector{object}
                                        ? note.text
                                        : phrases({object.selector(), note.text});
                        shown->face.notes.push_back(std::move(note));
                    }
                }
            }
        }
    }

    /// A package or a domain that stayed without its devices would seem to have none.
    void drop_unwanted(std::vector<Site>& sites) const {
        const auto is_unwanted = [&](const Site& site) {
            bool holds_any = false;
            const std::span<const Site> whole(&site, 1);
            each_site(whole, [&](const Site& each) {
                holds_any = holds_any || !each.branches.empty() || each.face.is_marked() ||
                            std::ranges::any_of(each.memories, &Face::is_marked);
            });
            return !holds_any && std::ranges::none_of(draft_.options.only, [&](Object chosen) {
                return chosen == site.node || near_cpus(chosen).intersects(site.cpus);
            });
        };
        if (!std::ranges::all_of(sites, is_unwanted)) {
            std::erase_if(sites, is_unwanted);
        }
        for (Site& site : sites) {
            drop_unwanted(site.inner);
        }
    }

    /// What belongs to no host stands beside them, or below them all if they have nothing else.
    void add_strays() {
        bool has_devices = false;
        each_site(hosts_, [&](const Site& site) { has_devices = has_devices || !site.branches.empty(); });
        if (!draft_.options.only.empty()) {
            drop_unwanted(hosts_);
        }
        if (!anywhere_.branches.empty() && !has_devices && !draft_.economy.wrapped) {
            anywhere_.face = {.tone = Tone::host_bridge, .wordings = always({"PCIe, near all CPUs"})};
            draft_.diagram.bus = std::move(anywhere_);
        } else if (!anywhere_.branches.empty()) {
            anywhere_.face = {.tone = Tone::group, .wordings = always({"Any CPU"})};
            hosts_.push_back(std::move(anywhere_));
        }
    }

    Draft& draft_;
    Outliner& outliner_;
    const Topology& topology_;
    std::vector<Site>& hosts_;
    CpuSet online_;
    CpuSet covered_;
    std::vector<std::vector<Site*>> around_;
    std::map<std::uint32_t, Site*> by_node_;
    Site anywhere_{};
};

}  // namespace

bool cores_differ_in_threads(const Topology& topology) {
    const auto cores = topology.all(Kind::core);
    const auto threads = [](Object core) { return core.cpus().size(); };
    // Threads that are offline or outside a cgroup are no difference in the cores.
    return std::ranges::adjacent_find(cores, std::not_equal_to(), threads) != cores.end() &&
           offline_cpus_of(topology.machine()).empty() && !is_unread(topology.machine(), "disallowed");
}

void draft_hosts(Draft& draft) { HostWalk(draft).run(); }

}  // namespace topofile::drawing::block
