#include "format/synthetic.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "format/hwloc/node_cpus.hpp"
#include "format/hwloc/vocabulary.hpp"
#include "format/synthetic_syntax.hpp"
#include "model/builder.hpp"
#include "model/sources.hpp"

namespace topofile {
namespace synthetic {
namespace {

using hwloc::Type;

constexpr std::uint64_t default_memory = std::uint64_t{1} << 30;
constexpr std::uint64_t line_size = 64;

/// hwloc's: 32 KiB, then 4 MiB and four times as much for each further level.
std::uint64_t default_cache_size(unsigned level) {
    return level == 1 ? std::uint64_t{32} << 10 : std::uint64_t{256} << 10 << 2 * level;
}

/// The nodes that each object of the level has, or is.
std::span<const Settings> nodes_of(const Level& level) {
    return level.type->type == Type::numa ? std::span(&level.settings, 1) : std::span(level.attached);
}

class Maker {
public:
    explicit Maker(const Description& description) : description_(description), levels_(description.levels()) {
        std::uint64_t nodes = 0;
        std::optional<std::string_view> node_indexes;
        for (const Level& level : levels_) {
            for (const Settings& node : nodes_of(level)) {
                nodes += level.width;
                node_indexes = node.indexes ? node.indexes : node_indexes;
            }
            kinds_.push_back(kind_of(level));
            ids_.push_back(description.numbers(level.settings.indexes, level.width));
        }
        if (nodes > std::uint64_t{CpuSet::highest} + 1) {
            description.fail(levels_.front().item, fmt::format("the limit is {} NUMA nodes", CpuSet::highest + 1),
                             ErrorCode::limit);
        }
        node_ids_ = description.numbers(node_indexes, nodes);
        check_os_numbers(node_ids_, node_indexes);
        check_os_numbers(ids_.back(), levels_.back().settings.indexes);
        made_.resize(levels_.size());
    }

    Topology build(Problems& problems) && {
        // Before any set is made: the nodes of one level hold every CPU between them.
        std::size_t members = 0;
        for (const Level& level : levels_) {
            members += nodes_of(level).size() * levels_.back().width;
        }
        problems.limit_members(members, no_offset);
        declare_source(builder_.machine(), "synthetic");
        builder_.machine().set(attr::cpus, make(0));
        hwloc::share_out_cpus(std::move(nodes_));
        return std::move(builder_).build(problems);
    }

private:
    /// Those of CPUs and nodes name them, and go into sets.
    void check_os_numbers(std::vector<std::uint64_t> ids, std::optional<std::string_view> indexes) const {
        std::ranges::sort(ids);
        if (indexes && (ids.back() > CpuSet::highest || std::ranges::adjacent_find(ids) != ids.end())) {
            description_.fail(*indexes, fmt::format("expected different indexes from 0 to {}", CpuSet::highest));
        }
    }

    /// Like hwloc, drops groups that only repeat another level, and dies that repeat their packages.
    [[nodiscard]] bool is_redundant(const Level& level) const {
        return std::ranges::any_of(levels_, [&](const Level& other) {
            const Type type = other.type->type;
            const bool outranks = level.type->type == Type::die
                                      ? type == Type::package
                                      : type != Type::numa && (type != Type::group || &other < &level);
            return other.width == level.width && outranks;
        });
    }

    [[nodiscard]] std::optional<Kind> kind_of(const Level& level) const {
        const Type type = level.type->type;
        const bool dropped = (type == Type::group || type == Type::die) && is_redundant(level);
        return dropped ? std::nullopt : hwloc::level_kind(type);
    }

    /// Adds the next object of a level with all below it, and returns its CPUs.
    CpuSet make(std::size_t depth) {
        const Level& level = levels_[depth];
        const std::uint64_t id = ids_[depth][made_[depth]++];
        CpuSet cpus;
        if (depth + 1 == levels_.size()) {
            cpus.add(static_cast<std::uint32_t>(id));
        } else {
            cpus = make_several(depth + 1, levels_[depth + 1].count);
        }
        if (const auto kind = kinds_[depth]) {
            add_object(*kind, level, id, cpus);
        }
        for (const Settings& node : nodes_of(level)) {
            add_node(node, cpus);
        }
        return cpus;
    }

    /// By halves, so that joining scattered sets does not take quadratic time.
    CpuSet make_several(std::size_t depth, std::uint64_t count) {
        if (count == 1) {
            return make(depth);
        }
        const CpuSet first = make_several(depth, count / 2);
        return first | make_several(depth, count - count / 2);
    }

    void add_object(Kind kind, const Level& level, std::uint64_t id, const CpuSet& cpus) {
        const ObjectBuilder object = builder_.machine().add(kind);
        if (level.settings.indexes || (kind != Kind::cache && kind != Kind::group)) {
            object.set(attr::id, id);
        }
        if (kind != Kind::cpu) {
            object.set(attr::cpus, cpus);
        }
        if (kind == Kind::cache) {
            object.set(attr::level, level.type->level);
            object.set(attr::cache_type, hwloc::cache_types[level.type->cache_type.value_or(0)]);
            object.set(attr::cache_size, level.settings.bytes.value_or(default_cache_size(level.type->level)));
            object.set(attr::line_size, line_size);
        }
    }

    void add_node(const Settings& settings, const CpuSet& cpus) {
        const ObjectBuilder node = builder_.machine().add(Kind::numa);
        node.set(attr::id, node_ids_[nodes_.size()]);
        node.set(attr::memory, settings.bytes.value_or(default_memory));
        if (settings.memory_cache_bytes.value_or(0) != 0) {
            const ObjectBuilder cache = node.add(Kind::memory_cache);
            cache.set(attr::level, 1);
            cache.set(attr::cache_size, settings.memory_cache_bytes);
            cache.set(attr::line_size, line_size);
        }
        nodes_.push_back({.node = node, .cpus = cpus});
    }

    const Description& description_;
    const std::vector<Level>& levels_;
    /// For each level: what it becomes, its objects' OS numbers, and how many are made.
    std::vector<std::optional<Kind>> kinds_;
    std::vector<std::vector<std::uint64_t>> ids_;
    std::vector<std::size_t> made_;
    std::vector<std::uint64_t> node_ids_;
    std::vector<hwloc::AttachedNode> nodes_;
    Builder builder_;
};

}  // namespace
}  // namespace synthetic

Topology read_synthetic(std::string_view description, Problems& problems) {
    const synthetic::Description parsed(description, problems);
    return synthetic::Maker(parsed).build(problems);
}

}  // namespace topofile
