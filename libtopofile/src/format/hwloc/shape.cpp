#include "format/hwloc/shape.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.hpp"
#include "format/hwloc/vocabulary.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/nesting.hpp"
#include "model/selector.hpp"

namespace topofile::hwloc {
namespace {

constexpr std::uint32_t root = 0;

/// Among levels with the same CPUs, the lower lies outside.
auto rank_of(const Level& level) {
    const bool is_cache = level.kind == Kind::cache;
    return std::tuple(level.kind, is_cache ? ~*level.object->get(attr::level) : 0,
                      is_cache && level.object->get(attr::cache_type) == "instruction");
}

/// The builder hangs a level that overlaps others as a leaf outside any core.
bool is_nested(Object level) {
    const auto is_level = [](Object child) { return kinds::cpu_tree.contains(child.kind()); };
    return level.kind() == Kind::cpu || level.cpus().empty() || level.parent()->kind() == Kind::core ||
           !find_cpu(level, level.cpus().first()) || std::ranges::any_of(level.children(), is_level);
}

class Shaper {
public:
    explicit Shaper(const Topology& topology)
        : topology_(topology), from_hwloc_(topology.machine().get(attr::source) == "hwloc") {}

    Shape shape() && {
        nest(collect_levels());
        attach_nodes();
        attach_devices();
        finish(root);
        return std::move(shape_);
    }

private:
    std::vector<Level> collect_levels() {
        std::vector<Level> found;
        CpuSet cpus = topology_.machine().cpus();
        for (const Object object : topology_.objects()) {
            const bool is_level = kinds::cpu_tree.contains(object.kind());
            if ((is_level || object.kind() == Kind::numa) && !cpus.includes(object.cpus())) {
                cpus |= object.cpus();
            }
            if (is_level && is_nested(object) && (object.kind() != Kind::cache || !cache_type_name(object).empty())) {
                found.push_back({.kind = object.kind(), .object = object, .cpus = object.cpus()});
            }
        }
        shape_.cpus_invented = cpus.empty();
        if (cpus.empty()) {
            cpus.add(0, static_cast<std::uint32_t>(std::max<std::size_t>(topology_.all(Kind::numa).size(), 1) - 1));
        }
        // An hwloc file that was stripped of its PUs stays so.
        const bool needs_pus = !from_hwloc_ || shape_.cpus_invented || !topology_.all(Kind::cpu).empty();
        for (const std::uint32_t cpu : cpus) {
            if (needs_pus && !find_cpu(topology_.machine(), cpu)) {
                found.push_back({.kind = Kind::cpu, .cpus = CpuSet(cpu, cpu)});
            }
        }
        innermost_.assign(cpus.last() + 1, root);
        levels_.push_back({.kind = Kind::machine, .object = topology_.machine(), .cpus = std::move(cpus)});
        return found;
    }

    void nest(std::vector<Level> found) {
        std::vector<std::tuple<std::size_t, decltype(rank_of(found.front())), std::size_t>> outer_first;
        outer_first.reserve(found.size());
        for (std::size_t index = 0; index < found.size(); ++index) {
            outer_first.emplace_back(~found[index].cpus.size(), rank_of(found[index]), index);
        }
        std::ranges::sort(outer_first);
        for (const auto& key : outer_first) {
            Level& level = found[std::get<2>(key)];
            const std::uint32_t parent = level.cpus.empty() ? root : innermost_[level.cpus.first()];
            if (std::ranges::all_of(level.cpus, [&](std::uint32_t cpu) { return innermost_[cpu] == parent; })) {
                const std::uint32_t index = add(std::move(level), parent);
                for (const std::uint32_t cpu : levels_[index].cpus) {
                    innermost_[cpu] = index;
                }
            }
        }
    }

    std::uint32_t add(Level level, std::uint32_t parent) {
        const auto index = static_cast<std::uint32_t>(levels_.size());
        level.parent = parent;
        levels_.push_back(std::move(level));
        levels_[parent].children.push_back(index);
        return index;
    }

    /// The parent itself, if such a group would cut one of its children in two.
    std::uint32_t add_group(const CpuSet& cpus, std::uint64_t purpose, std::uint32_t parent) {
        const auto inside =
            take_children(levels_[parent].children, cpus, [&](std::uint32_t child) { return &levels_[child].cpus; });
        if (!inside) {
            return parent;
        }
        const std::uint32_t group = add({.cpus = cpus, .purpose = purpose, .children = *inside}, parent);
        for (const std::uint32_t child : *inside) {
            levels_[child].parent = group;
        }
        return group;
    }

    /// The highest level below the machine that has just these CPUs and is no CPU, made if need be.
    std::uint32_t level_for(const CpuSet& cpus, std::uint64_t purpose) {
        std::uint32_t index = innermost_[cpus.first()];
        while (levels_[index].kind == Kind::cpu || !levels_[index].cpus.includes(cpus)) {
            index = levels_[index].parent;
        }
        if (levels_[index].cpus != cpus) {
            return add_group(cpus, purpose, index);
        }
        while (levels_[index].parent != root && levels_[levels_[index].parent].cpus == cpus) {
            index = levels_[index].parent;
        }
        return index;
    }

    /// Where the file that a node without CPUs came from had it.
    [[nodiscard]] std::uint32_t package_of(Object node) const {
        const auto id = parse_unsigned(kept_info(node, kept::package).value_or(""));
        if (!id) {
            return root;
        }
        const auto found = std::ranges::find_if(levels_, [&](const Level& level) {
            return level.kind == Kind::package && level.object->get(attr::id) == id;
        });
        return found == levels_.end() ? root : static_cast<std::uint32_t>(found - levels_.begin());
    }

    void attach_nodes() {
        std::uint32_t position = 0;
        for (const Object node : topology_.all(Kind::numa)) {
            const auto id = static_cast<std::uint32_t>(*node.get(attr::id));
            if (level_of_node_.contains(id)) {
                continue;
            }
            // hwloc goes by firmware alone.
            const CpuSet& near = node.get(attr::locality_inferred) == true ? node.cpus() : near_cpus(node);
            const CpuSet cpus = shape_.cpus_invented ? CpuSet(position, position) : near & levels_[root].cpus;
            const std::uint32_t level = cpus.empty() ? add({.purpose = group_kind::memory}, package_of(node))
                                                     : level_for(cpus, group_kind::memory);
            levels_[level].nodes.push_back({.object = node, .id = id});
            level_of_node_.emplace(id, level);
            ++position;
        }
        if (level_of_node_.empty()) {
            levels_[level_for(CpuSet(levels_[root].cpus), group_kind::memory)].nodes.emplace_back();
        }
    }

    std::uint32_t level_of_device(Object device) {
        // A host bridge goes where its first function is.
        const std::vector<Object> functions = children_of_kind(device, Kind::pci);
        const Object first = functions.empty() ? device : functions.front();
        const auto node = home_node(first);
        const CpuSet* const stated = device.get(attr::local_cpus);
        // Only a file that was cut down to some CPUs has I/O where there are none.
        if (node && (shape_.cpus_invented || (from_hwloc_ && near_cpus(*node).empty()))) {
            return level_of_node_.at(static_cast<std::uint32_t>(*node->get(attr::id)));
        }
        if (from_hwloc_ && stated && stated->empty()) {
            return add({.purpose = group_kind::io}, root);
        }
        const CpuSet cpus = near_cpus(first) & levels_[root].cpus;
        return cpus.empty() || cpus == levels_[root].cpus ? root : level_for(cpus, group_kind::io);
    }

    void attach_devices() {
        for (const Object object : topology_.objects()) {
            const bool stands_alone = device_spec(object.kind(), "") && object.parent()->kind() != Kind::pci;
            if (object.kind() == Kind::host_bridge || (stands_alone && !node_made_of(object))) {
                const std::uint32_t level = level_of_device(object);
                levels_[level].devices.push_back(object);
            }
        }
    }

    void finish(std::uint32_t index) {
        Level& level = levels_[index];
        std::ranges::stable_sort(level.children, {}, [&](std::uint32_t child) {
            return levels_[child].cpus.empty() ? UINT32_MAX : levels_[child].cpus.first();
        });
        for (const ShapedNode& node : level.nodes) {
            level.nodes_within.add(node.id);
        }
        for (const std::uint32_t child : level.children) {
            finish(child);
            level.nodes_within |= levels_[child].nodes_within;
        }
    }

    const Topology& topology_;
    bool from_hwloc_;
    Shape shape_;
    std::vector<Level>& levels_ = shape_.levels;
    /// For each CPU, the smallest level so far that holds it.
    std::vector<std::uint32_t> innermost_;
    std::map<std::uint32_t, std::uint32_t> level_of_node_;
};

}  // namespace

Shape shape_of(const Topology& topology) { return Shaper(topology).shape(); }

std::optional<Object> node_made_of(Object dax) {
    const auto id = dax.get(attr::target_node);
    return id && dax.get(attr::online) == true ? find_numa(dax, *id) : std::nullopt;
}

}  // namespace topofile::hwloc
