// Distance matrices: NUMA distances, GPU links, and any other.
#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <numeric>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "format/hwloc/reading.hpp"
#include "format/hwloc/vocabulary.hpp"
#include "model/gpu_products.hpp"

namespace topofile::hwloc {
namespace {

struct Matrix {
    Offset at = no_offset;
    std::optional<std::string_view> name;
    std::optional<std::uint64_t> kind;
    std::vector<ObjectBuilder> objects;
    /// Row by row.
    std::vector<std::uint64_t> cells;

    [[nodiscard]] std::uint64_t cell(std::size_t row, std::size_t column) const {
        return cells[row * objects.size() + column];
    }
};

bool is_stack(ObjectBuilder object) {
    const std::string* const runtime = object.find(attr::runtime);
    const std::string* const name = object.find(attr::name);
    return runtime && name && is_level_zero_stack(*runtime, *name);
}

/// Turns matrices into the model's relations.
class Relations {
public:
    explicit Relations(ObjectBuilder machine) : machine_(machine) {}

    void add(const Matrix& matrix) {
        const auto* fabric = row_with(fabrics, &FabricSpec::matrix, matrix.name);
        if (!(fabric ? add_links(matrix, *fabric) : add_numa_distances(matrix))) {
            add_rows(matrix);
        }
    }

private:
    bool add_numa_distances(const Matrix& matrix) {
        const auto is_node = [](ObjectBuilder object) { return object.kind() == Kind::numa; };
        if (has_numa_distances_ || (matrix.kind.value_or(0) & matrix_kind::latency) == 0 ||
            matrix.name.value_or(numa_matrix) != numa_matrix || !std::ranges::all_of(matrix.objects, is_node)) {
            return false;
        }
        std::vector<std::size_t> order(matrix.objects.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {}, [&](std::size_t index) { return *matrix.objects[index].find(attr::id); });
        for (const std::size_t row : order) {
            const auto cell = [&](std::size_t column) { return matrix.cell(row, column); };
            matrix.objects[row].set(attr::distances, mapped(order, cell));
        }
        has_numa_distances_ = true;
        return true;
    }

    /// False if the links do not say all: the partitions of a GPU have a row each, and share the GPU's links.
    bool add_links(const Matrix& matrix, const FabricSpec& fabric) {
        std::vector<ObjectBuilder> ends;
        std::set<std::uint32_t> distinct;
        for (const ObjectBuilder object : matrix.objects) {
            const auto parent = object.parent();
            const bool on_function = kinds::os_devices.contains(object.kind()) && parent->kind() == Kind::pci;
            ends.push_back(on_function ? *parent : object);
            distinct.insert(ends.back().index());
        }
        std::map<std::pair<std::uint32_t, std::uint32_t>, ObjectBuilder> links;
        for (std::size_t row = 0; row < ends.size(); ++row) {
            for (std::size_t column = 0; column < ends.size(); ++column) {
                const std::uint64_t bandwidth = std::min(matrix.cell(row, column), UINT64_MAX / megabyte) * megabyte;
                if (bandwidth == 0 || ends[row] == ends[column]) {
                    continue;
                }
                const std::pair key(ends[row].index(), ends[column].index());
                if (!links.contains(key)) {
                    links.emplace(key, add_link(fabric, ends[row], ends[column], matrix.at));
                }
                const ObjectBuilder link = links.at(key);
                link.set(attr::bandwidth, std::max(bandwidth, *link.find(attr::bandwidth)));
                if (is_stack(matrix.objects[row]) && is_stack(matrix.objects[column])) {
                    const std::uint64_t* const known = link.find(attr::stack_links);
                    link.set(attr::stack_links, (known ? *known : 0) + 1);
                }
            }
        }
        return distinct.size() == ends.size() && !links.empty();
    }

    ObjectBuilder add_link(const FabricSpec& fabric, ObjectBuilder from, ObjectBuilder to, Offset at) {
        const ObjectBuilder link = machine_.add(Kind::link, at);
        link.set(attr::link_type, fabric.link_type);
        link.refer(attr::from, from);
        link.refer(attr::to, to);
        link.set(attr::bandwidth, 0);
        return link;
    }

    void add_rows(const Matrix& matrix) {
        const ObjectBuilder table = machine_.add(Kind::matrix, matrix.at);
        table.set(attr::name, matrix.name);
        table.set(attr::hwloc_flags, matrix.kind);
        const std::size_t size = matrix.objects.size();
        for (std::size_t index = 0; index < size; ++index) {
            const ObjectBuilder row = table.add(Kind::row, matrix.at);
            const auto cells = std::span(matrix.cells).subspan(index * size, size);
            row.refer(attr::from, matrix.objects[index]);
            row.set(attr::distances, std::vector<std::uint64_t>(cells.begin(), cells.end()));
        }
    }

    ObjectBuilder machine_;
    bool has_numa_distances_ = false;
};

/// Calls `use(word, element)` for the words of all `tag` children, and returns their number.
template <class Use>
std::size_t for_each_word(Reading& reading, pugi::xml_node matrix, const char* tag, Use use) {
    std::size_t count = 0;
    for (const pugi::xml_node xml : matrix.children(tag)) {
        const Element part(xml, reading.problems);
        const std::string content = part.content();
        std::size_t tidy_length = 0;
        for (const std::string_view word : words(content)) {
            use(word, part);
            tidy_length += word.size() + 1;
            ++count;
        }
        if (const auto length = part.number("length"); length && length != tidy_length && length != content.size()) {
            reading.problems.warn(part.at("length"), fmt::format("length is {} for {} characters, which hwloc refuses",
                                                                 *length, content.size()));
        }
    }
    return count;
}

using EntriesByOsIndex = std::map<std::uint64_t, const Entry*>;

EntriesByOsIndex index_by_os_number(const Reading& reading, Type type) {
    EntriesByOsIndex index;
    for (const Entry& entry : reading.entries) {
        if (entry.type.type == type && entry.os_index) {
            index.emplace(*entry.os_index, &entry);
        }
    }
    return index;
}

/// An index is an OS number or a `gp_index`; a matrix of mixed types writes `Type:gp_index`.
std::size_t read_indexes(Reading& reading, const Element& element, Matrix& matrix) {
    const auto type = parse_type(element.text("type").value_or(""));
    const bool by_os_index = type && element.text("indexing") != "gp";
    const EntriesByOsIndex by_os = by_os_index ? index_by_os_number(reading, type->type) : EntriesByOsIndex();
    std::set<const Entry*> listed;
    return for_each_word(reading, element.node(), "indexes", [&](std::string_view word, const Element& part) {
        const auto index = parse_unsigned(word.substr(word.find(':') + 1));
        if (!index) {
            reading.problems.bad_value(part.at(), "indexes: expected whole numbers, found " + in_quotes(word));
            return;
        }
        const Entry* entry = nullptr;
        if (!by_os_index) {
            entry = reading.entry_with(*index);
        } else if (const auto found = by_os.find(*index); found != by_os.end()) {
            entry = found->second;
        }
        if (!entry || !entry->object) {
            reading.problems.contradiction(part.at(), fmt::format("indexes: no object has the index {}", *index));
        } else if (!listed.insert(entry).second) {
            reading.problems.contradiction(part.at(), fmt::format("indexes: {} is listed twice", *index));
        } else {
            matrix.objects.push_back(*entry->object);
        }
    });
}

bool has_size(Reading& reading, const Element& element, std::uint64_t size, std::size_t indexes, std::size_t values) {
    if (indexes == size && values == size * size) {
        return true;
    }
    reading.problems.contradiction(element.at(), fmt::format("a distance matrix of nbobjs={} has {} and {}", size,
                                                             count_of(indexes, "object"), count_of(values, "value")));
    return false;
}

std::optional<Matrix> read_matrix(Reading& reading, const Element& element) {
    Matrix matrix{.at = element.at(), .name = element.text("name"), .kind = element.number("kind")};
    const auto size = element.number("nbobjs", UINT32_MAX);
    const std::size_t indexes = read_indexes(reading, element, matrix);
    const std::size_t values =
        for_each_word(reading, element.node(), "u64values", [&](std::string_view word, const Element& part) {
            const auto value = parse_unsigned(word);
            if (!value) {
                reading.problems.bad_value(part.at(), "u64values: expected whole numbers, found " + in_quotes(word));
            }
            matrix.cells.push_back(value.value_or(0));
        });
    const bool sound = has_size(reading, element, size.value_or(indexes), indexes, values);
    return sound && indexes > 0 && matrix.objects.size() == indexes ? std::optional(std::move(matrix)) : std::nullopt;
}

/// v1 counts levels, which the nesting of its elements shows only where the tree is symmetric; and hwloc 2 miscounts
/// them when it writes v1. So an object's only matrix is its NUMA nodes' if their number fits.
std::vector<const Entry*> v1_objects(std::span<const Entry> from_holder, std::uint64_t depth, std::uint64_t size) {
    const Entry& holder = from_holder.front();
    std::vector<const Entry*> at_depth;
    std::vector<const Entry*> nodes;
    for (const Entry& entry : from_holder.subspan(1)) {
        if (entry.depth <= holder.depth) {
            break;
        }
        if (entry.depth - holder.depth == depth && !entry.xml.attribute("cpuset").empty()) {
            at_depth.push_back(&entry);
        }
        if (entry.type.type == Type::numa) {
            nodes.push_back(&entry);
        }
    }
    const bool one_type =
        std::ranges::all_of(at_depth, [&](const Entry* one) { return one->type == at_depth[0]->type; });
    const bool is_alone = holder.xml.child("distances").next_sibling("distances").empty();
    return at_depth.size() == size && one_type && (!is_alone || nodes.size() != size) ? at_depth : nodes;
}

std::optional<Matrix> read_v1_matrix(Reading& reading, const Element& element, std::span<const Entry> from_holder) {
    constexpr double highest = 1e18;
    Matrix matrix{.at = element.at(), .kind = matrix_kind::from_os | matrix_kind::latency};
    const std::uint64_t size = element.number("nbobjs", UINT32_MAX).value_or(0);
    const double base = element.real("latency_base").value_or(1);
    for (const pugi::xml_node cell : element.node().children("latency")) {
        const double latency = Element(cell, reading.problems).real("value").value_or(0) * base;
        matrix.cells.push_back(static_cast<std::uint64_t>(std::llround(std::min(latency, highest))));
    }
    const auto entries = v1_objects(from_holder, element.number("relative_depth").value_or(0), size);
    for (const Entry* const entry : entries) {
        if (entry->object) {
            matrix.objects.push_back(*entry->object);
        }
    }
    // A matrix of dropped groups only repeats their nodes' distances.
    const bool sound = has_size(reading, element, size, entries.size(), matrix.cells.size());
    return sound && size > 0 && matrix.objects.size() == size ? std::optional(std::move(matrix)) : std::nullopt;
}

bool is_matrix(pugi::xml_node xml) {
    const std::string_view name = xml.name();
    return name == "distances2" || name == "distances2hetero";
}

}  // namespace

bool has_matrix_of_groups(pugi::xml_node topology) {
    const auto names_group = [](pugi::xml_node part) {
        return std::string_view(part.value()).find("Group:") != std::string_view::npos;
    };
    return std::any_of(topology.begin(), topology.end(), [&](pugi::xml_node xml) {
        return is_matrix(xml) &&
               (std::string_view(xml.attribute("type").value()) == "Group" || !xml.find_node(names_group).empty());
    });
}

void read_matrices(Reading& reading, pugi::xml_node topology) {
    Relations relations(reading.builder.machine());
    const std::span<const Entry> entries = reading.entries;
    std::size_t count = 0;
    for (std::size_t index = 0; reading.version == 1 && index < entries.size(); ++index) {
        for (const pugi::xml_node xml : entries[index].xml.children("distances")) {
            const Element element(xml, reading.problems);
            reading.limit_repeats(++count, "distance matrices", element.at());
            if (const auto matrix = read_v1_matrix(reading, element, entries.subspan(index))) {
                relations.add(*matrix);
            }
        }
    }
    for (const pugi::xml_node xml : topology.children()) {
        if (!is_matrix(xml)) {
            continue;
        }
        const Element element(xml, reading.problems);
        reading.limit_repeats(++count, "distance matrices", element.at());
        if (const auto matrix = read_matrix(reading, element)) {
            relations.add(*matrix);
        }
    }
}

}  // namespace topofile::hwloc
