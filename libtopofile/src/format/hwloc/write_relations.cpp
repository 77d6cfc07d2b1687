// Distance matrices and memory attributes.
#include <algorithm>
#include <fmt/format.h>

#include "base/cpu_mask.hpp"
#include "format/hwloc/vocabulary.hpp"
#include "format/hwloc/writing.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

namespace topofile::hwloc {
namespace {

struct Table {
    std::optional<std::string_view> name;
    std::uint64_t kind = 0;
    std::vector<Object> objects;
    /// Row by row.
    std::vector<std::uint64_t> cells;
};

bool is_element(const Writing& writing, std::optional<Object> object) {
    return object && !writing.types[object->index()].empty();
}

/// Ten to an element, each with a space after it, as hwloc writes them.
template <class Word>
void write_words(Markup& out, std::string_view tag, const std::vector<Word>& all) {
    constexpr std::size_t per_element = 10;
    for (std::size_t first = 0; first < all.size(); first += per_element) {
        const auto part = std::span(all).subspan(first, std::min(per_element, all.size() - first));
        const std::string text = fmt::format("{} ", fmt::join(part, " "));
        out.open(tag);
        out.attribute("length", text.size());
        out.close_with(text);
    }
}

/// False if hwloc would not take it.
bool write_table(Writing& writing, const Table& table) {
    const std::size_t size = table.objects.size();
    if (size < 2 || table.cells.size() != size * size) {
        return false;
    }
    const auto type_of = [&](Object object) { return writing.types[object.index()]; };
    const std::string_view type = type_of(table.objects.front());
    const bool mixed = std::ranges::any_of(table.objects, [&](Object object) { return type_of(object) != type; });
    const bool by_os_index = !mixed && (type == "NUMANode" || type == "PU");
    std::vector<std::string> indexes;
    for (const Object object : table.objects) {
        const std::uint64_t index = by_os_index ? *object.get(attr::id) : gp_index_of(object);
        indexes.push_back(mixed ? fmt::format("{}:{}", type_of(object), index) : fmt::to_string(index));
    }
    std::uint64_t kind = (table.kind & ~matrix_kind::mixed_types) | (mixed ? matrix_kind::mixed_types : 0);
    if (writing.version < 3 && (kind & matrix_kind::hops) != 0) {
        kind = (kind & ~matrix_kind::hops) | matrix_kind::latency;
    }
    Markup& out = writing.out;
    out.open(mixed ? "distances2hetero" : "distances2");
    out.attribute("type", mixed ? std::nullopt : std::optional(type));
    out.attribute("nbobjs", size);
    out.attribute("kind", kind);
    out.attribute("name", table.name);
    if (!mixed) {
        out.attribute("indexing", by_os_index ? "os" : "gp");
    }
    write_words(out, "indexes", indexes);
    write_words(out, "u64values", table.cells);
    out.close();
    return true;
}

void write_numa_distances(Writing& writing) {
    Table table{.name = numa_matrix, .kind = matrix_kind::from_os | matrix_kind::latency};
    for (const Object node : writing.topology.all(Kind::numa)) {
        if (const auto* const row = node.get(attr::distances); row && is_element(writing, node)) {
            table.objects.push_back(node);
            table.cells.insert(table.cells.end(), row->begin(), row->end());
        }
    }
    if (!write_table(writing, table) && table.objects.size() > 1) {
        writing.lost.insert("NUMA distances that form no square matrix");
    }
}

void write_kept_matrix(Writing& writing, Object matrix) {
    Table table{.name = matrix.get(attr::name),
                .kind = matrix.get(attr::hwloc_flags).value_or(matrix_kind::from_os | matrix_kind::latency)};
    const std::vector<Object> rows = children_of_kind(matrix, Kind::row);
    for (const Object row : rows) {
        const auto object = follow(row, attr::from);
        if (!is_element(writing, object)) {
            return;
        }
        table.objects.push_back(*object);
        table.cells.insert(table.cells.end(), row.get(attr::distances)->begin(), row.get(attr::distances)->end());
    }
    writing.written[matrix.index()] = write_table(writing, table);
    for (const Object row : rows) {
        writing.written[row.index()] = true;
    }
}

/// hwloc's users look for a GPU's links on its runtime's device.
Object stand_in(Object end, const FabricSpec& fabric) {
    const auto devices = end.children();
    const auto found =
        std::ranges::find(devices, fabric.runtime, [](Object child) { return child.get(attr::runtime); });
    return found == devices.end() ? end : *found;
}

void write_links(Writing& writing, const FabricSpec& fabric) {
    // hwloc's stand-in for "no limit", from a GPU to itself.
    constexpr std::uint64_t to_itself = 1'000'000;
    std::map<std::uint32_t, Object> ends;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> speeds;
    for (const Object link : writing.topology.all(Kind::link)) {
        const auto from = follow(link, attr::from);
        const auto to = follow(link, attr::to);
        const std::uint64_t speed = link.get(attr::bandwidth).value_or(0) / megabyte;
        if (link.get(attr::link_type) != fabric.link_type || speed == 0 || !is_element(writing, from) ||
            !is_element(writing, to) || from == to) {
            continue;
        }
        ends.emplace(from->index(), *from);
        ends.emplace(to->index(), *to);
        speeds[{from->index(), to->index()}] += speed;
        writing.written[link.index()] = true;
        if (link.get(attr::link_count)) {
            writing.lost.insert("the number of links in a bundle");
        }
    }
    // A partitioned GPU's links came from a matrix that was kept whole.
    const auto kept = writing.topology.all(Kind::matrix);
    if (std::ranges::any_of(kept, [&](Object matrix) { return matrix.get(attr::name) == fabric.matrix; })) {
        return;
    }
    Table table{.name = fabric.matrix, .kind = matrix_kind::from_os | matrix_kind::bandwidth};
    for (const auto& from : ends) {
        table.objects.push_back(stand_in(from.second, fabric));
        for (const auto& to : ends) {
            const auto speed = speeds.find({from.first, to.first});
            table.cells.push_back(from.first == to.first ? to_itself : speed == speeds.end() ? 0 : speed->second);
        }
    }
    write_table(writing, table);
}

struct Figure {
    Object access;
    std::uint64_t value = 0;
};

/// Returns without writing where hwloc needs an initiator and there is none.
void write_figure(Writing& writing, const Figure& figure, bool with_initiator) {
    const Object node = *figure.access.parent();
    const auto from = follow(figure.access, attr::from);
    const CpuSet* const stated = figure.access.get(attr::initiator_cpus);
    const CpuSet& cpus = stated ? *stated : near_cpus(from.value_or(node));
    const bool by_object = !stated && is_element(writing, from);
    if (with_initiator && !by_object && cpus.empty()) {
        return;
    }
    Markup& out = writing.out;
    out.open("memattr_value");
    out.attribute("target_obj_type", "NUMANode");
    out.attribute("target_obj_gp_index", gp_index_of(node));
    out.attribute("value", figure.value);
    if (with_initiator && by_object) {
        out.attribute("initiator_obj_gp_index", gp_index_of(*from));
        out.attribute("initiator_obj_type", writing.types[from->index()]);
    } else if (with_initiator) {
        out.attribute("initiator_cpuset", hwloc_mask(cpus));
    }
    out.close();
    writing.written[figure.access.index()] = true;
}

void write_attribute(Writing& writing, std::string_view name, std::uint64_t flags, const std::vector<Figure>& values) {
    if (values.empty()) {
        return;
    }
    writing.out.open("memattr");
    writing.out.attribute("name", name);
    writing.out.attribute("flags", flags);
    for (const Figure& figure : values) {
        write_figure(writing, figure, (flags & needs_initiator) != 0);
    }
    writing.out.close();
}

std::optional<std::uint64_t> figure_of(Object access, const FigureSpec& spec) {
    const auto stated = access.get(spec.key);
    if (stated || !spec.mean_of) {
        return stated;
    }
    const auto reads = access.get(spec.mean_of->front());
    const auto writes = access.get(spec.mean_of->back());
    return reads && writes ? std::optional(spec.mean(*reads, *writes)) : std::nullopt;
}

}  // namespace

void write_matrices(Writing& writing) {
    write_numa_distances(writing);
    for (const FabricSpec& fabric : fabrics) {
        write_links(writing, fabric);
    }
    for (const Object matrix : writing.topology.all(Kind::matrix)) {
        write_kept_matrix(writing, matrix);
    }
}

void write_memory_attributes(Writing& writing) {
    constexpr std::uint64_t higher_is_better = 1;
    std::array<std::vector<Figure>, figures.size()> standard;
    std::map<std::string_view, std::vector<Figure>> by_name;
    for (const Object access : writing.topology.all(Kind::access)) {
        if (access.parent()->kind() != Kind::numa || !is_element(writing, access.parent())) {
            continue;
        }
        for (std::size_t index = 0; index < figures.size(); ++index) {
            if (const auto value = figure_of(access, figures[index])) {
                standard[index].push_back({.access = access, .value = *value / figures[index].scale});
            }
        }
        if (access.get(attr::name) && access.get(attr::figure)) {
            by_name[*access.get(attr::name)].push_back({.access = access, .value = *access.get(attr::figure)});
        }
    }
    for (std::size_t index = 0; index < figures.size(); ++index) {
        write_attribute(writing, figures[index].name, figures[index].flags, standard[index]);
    }
    for (const auto& [name, values] : by_name) {
        const auto flags = values.front().access.get(attr::hwloc_flags);
        write_attribute(writing, name, flags.value_or(higher_is_better | needs_initiator), values);
    }
}

}  // namespace topofile::hwloc
