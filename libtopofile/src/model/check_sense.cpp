#include <fmt/format.h>
#include <set>

#include "base/text.hpp"
#include "model/affinity.hpp"
#include "model/build_steps.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

namespace topofile::detail {
namespace {

Offset at(Object object) { return Internals::node(object).at; }

/// `objects` are sorted, so repeats are neighbours.
template <class T>
void check_unique(std::span<const Object> objects, Key<T> key, std::string_view what, Problems& problems) {
    for (std::size_t i = 1; i < objects.size(); ++i) {
        if (objects[i].get(key) == objects[i - 1].get(key)) {
            const std::string value = format_value(spec_of(key.id), *value_of(objects[i], key.id));
            problems.contradiction(at(objects[i]), fmt::format("{} {} appears twice", what, value));
        }
    }
}

void check_cpu_sets(const Topology& topology, Problems& problems) {
    const Object machine = topology.machine();
    const CpuSet* const online = machine.get(attr::cpus);
    if (online == nullptr) {
        return;
    }
    if (const CpuSet& offline = offline_cpus_of(machine); offline.intersects(*online)) {
        problems.contradiction(at(machine),
                               fmt::format("CPUs {} are both online and offline", (offline & *online).to_string()));
    }
    for (const Kind kind : {Kind::numa, Kind::cpu_kind}) {
        for (const Object object : topology.all(kind)) {
            if (!online->includes(object.cpus())) {
                problems.contradiction(at(object),
                                       fmt::format("{} has CPUs {} that the machine lacks", object.selector(),
                                                   (object.cpus() - *online).to_string()));
            }
        }
    }
}

/// True if the CPUs hold part of one package and something outside it. Looking at the ends of ranges is enough.
bool cuts_across_packages(Object node) {
    std::set<std::uint32_t> judged;
    for (const CpuSet::Range& range : node.cpus().ranges()) {
        for (const std::uint32_t id : {range.first, range.last}) {
            const auto cpu = find_cpu(node, id);
            const auto package = cpu ? enclosing(*cpu, Kind::package) : std::nullopt;
            if (!package || !judged.insert(package->index()).second) {
                continue;
            }
            if (package->cpus().includes(node.cpus())) {
                return false;
            }
            if (!node.cpus().includes(package->cpus())) {
                return true;
            }
        }
    }
    return false;
}

void check_row(Object row, std::size_t columns, std::string_view what, Problems& problems) {
    const auto* const distances = row.get(attr::distances);
    if (distances != nullptr && distances->size() != columns) {
        problems.contradiction(at(row), fmt::format("{} has {}, but the matrix has {}", row.selector(),
                                                    count_of(distances->size(), "distance"), count_of(columns, what)));
    }
}

void check_memory(const Topology& topology, Problems& problems) {
    check_unique(topology.all(Kind::numa), attr::id, "NUMA node", problems);
    for (const Object node : topology.all(Kind::numa)) {
        check_row(node, Internals::store(topology).distance_columns.size(), "NUMA node", problems);
        if (cuts_across_packages(node)) {
            problems.warn(at(node), fmt::format("{} cuts across packages: it has CPUs {}", node.selector(),
                                                node.cpus().to_string()));
        }
    }
    for (const Object matrix : topology.all(Kind::matrix)) {
        const std::vector<Object> rows = children_of_kind(matrix, Kind::row);
        for (const Object row : rows) {
            check_row(row, rows.size(), "row", problems);
        }
    }
}

void check_regions(const Topology& topology, Problems& problems) {
    for (const Object region : topology.all(Kind::cxl_region)) {
        const std::vector<Object> targets = children_of_kind(region, Kind::target);
        check_unique(targets, attr::position, "interleave position", problems);
        const auto ways = region.get(attr::ways);
        for (const Object target : targets) {
            if (ways && *target.get(attr::position) >= *ways) {
                problems.contradiction(at(target),
                                       fmt::format("{} has a target at position {}, but only {}", region.selector(),
                                                   *target.get(attr::position), count_of(*ways, "way")));
            }
            const auto device = follow(target, attr::to);
            if (device && device->kind() != Kind::cxl_memdev && device->kind() != Kind::pci) {
                problems.contradiction(at(target), fmt::format("{} has the target {}, which is no memory device",
                                                               region.selector(), device->selector()));
            }
        }
    }
}

void check_references(const Topology& topology, Object object, Problems& problems) {
    for (const Slot& slot : slots_of(object)) {
        const AttributeSpec& spec = spec_of(slot.id);
        if (spec.type == ValueType::reference || spec.type == ValueType::references) {
            const auto& text = std::get<std::string>(slot.value);
            for (const std::string_view selector :
                 spec.type == ValueType::reference ? std::vector<std::string_view>{text} : words(text)) {
                if (!topology.find(selector)) {
                    problems.contradiction(at(object),
                                           fmt::format("{} {}={} names nothing that exists", to_string(object.kind()),
                                                       spec.name, in_quotes(selector)));
                }
            }
        } else if (slot.id == AttributeId::numa_node && object.kind() != Kind::cxl_region &&
                   !find_numa(object, std::get<std::uint64_t>(slot.value))) {
            // A region's node exists only once its memory is online.
            problems.warn(at(object), fmt::format("{} names NUMA node {}, which the machine lacks", object.selector(),
                                                  std::get<std::uint64_t>(slot.value)));
        }
    }
}

KindSet kinds_that_refer() {
    KindSet kinds = spec_of(AttributeId::numa_node).on;
    for (const AttributeSpec& spec : attribute_table()) {
        kinds = spec.type == ValueType::reference || spec.type == ValueType::references ? kinds | spec.on : kinds;
    }
    return kinds;
}

void check_aliases(const Topology& topology, Problems& problems) {
    for (const auto& [name, object] : Internals::store(topology).by_name) {
        const auto named = object.get(attr::alias) == name ? topology.find(name) : std::nullopt;
        // A function may be named after one of its own interfaces.
        if (named && *named != object && named->parent() != object) {
            problems.contradiction(at(object), fmt::format("the name {} of {} already stands for {}", in_quotes(name),
                                                           object.selector(), named->selector()));
        }
    }
}

}  // namespace

void check_sense(const Topology& topology, Problems& problems) {
    check_cpu_sets(topology, problems);
    check_memory(topology, problems);
    check_unique(Internals::store(topology).pci_by_address, attr::address, "PCI address", problems);
    check_regions(topology, problems);
    check_aliases(topology, problems);
    static const KindSet referring = kinds_that_refer();
    for (const Object object : topology.objects()) {
        if (referring.contains(object.kind())) {
            check_references(topology, object, problems);
        }
    }
}

}  // namespace topofile::detail
