#include <fmt/format.h>
#include <set>
#include <topofile/annotation.hpp>
#include <topofile/diagnostics.hpp>
#include <topofile/query.hpp>

#include "base/columns.hpp"
#include "base/cpu_mask.hpp"
#include "base/json_writer.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "locality/refuse.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/select/properties.hpp"
#include "model/select/selection.hpp"
#include "model/values.hpp"

namespace topofile {
namespace {

using locality::refuse;

/// The nodes that were named, and those whose memory is nearest to the CPUs of the other objects.
CpuSet nodes_of(const Topology& topology, const Selection& selection) {
    CpuSet nodes;
    CpuSet cpus;
    for (const auto& item : selection.items()) {
        if (item.object.kind() == Kind::numa && item.object.get(attr::memory) != 0U) {
            nodes |= node_numbers({&item.object, 1});
        } else {
            cpus |= item.cpus;
        }
    }
    for (const Object node : topology.all(Kind::numa)) {
        if (node.cpus().intersects(cpus)) {
            nodes |= node_numbers(memory_near(topology, node));
        }
    }
    return nodes;
}

std::string table_of_objects(const Selection& selection) {
    std::vector<Row> rows;
    for (const auto& item : selection.items()) {
        const auto label = item.object.get(attr::label);
        rows.push_back({item.object.selector(), describe(item.object),
                        item.cpus.empty() ? "" : "cpus " + item.cpus.to_string(), std::string(label.value_or(""))});
    }
    return aligned(rows);
}

/// One line for each object and a tab between values, for `cut` and `read`.
std::string table_of_values(const Selection& selection, const std::vector<Property>& properties) {
    std::string out;
    for (const auto& item : selection.items()) {
        Row cells;
        for (const Property& property : properties) {
            const std::vector<Value> values = property.values(item.object);
            cells.push_back(values.empty() ? "-" : property.text(values));
        }
        out += fmt::format("{}\n", fmt::join(cells, "\t"));
    }
    return out;
}

void write_attributes(JsonWriter& json, Object object, const std::vector<Property>& properties) {
    json.key("attributes").begin_object();
    for (const Slot& slot : properties.empty() ? slots_of(object) : std::span<const Slot>{}) {
        const AttributeSpec& spec = spec_of(slot.id);
        const bool of_link = slot.id == attr::link_width.id || slot.id == attr::link_speed.id;
        const std::vector<Value> agreed = of_link ? Property(spec.name).values(object) : std::vector<Value>();
        write_value(json.key(spec.name), spec, agreed.empty() ? slot.value : agreed.front());
    }
    std::set<std::string_view> written;
    for (const Property& property : properties) {
        if (written.insert(property.spec().name).second) {
            property.write(json.key(property.spec().name), property.values(object));
        }
    }
    json.end_object();
}

std::string as_json(const Topology& topology, const Selection& selection, const std::vector<Property>& properties) {
    JsonWriter json;
    json.begin_object().key("objects").begin_array();
    for (const auto& item : selection.items()) {
        json.begin_object().field("object", item.object.selector()).field("kind", element_name(item.object));
        json.field("name", name_of(item.object)).field("description", describe(item.object));
        json.field("cpus", item.cpus.to_string());
        write_attributes(json, item.object, properties);
        json.end_object();
    }
    json.end_array().field("cpus", selection.cpus().to_string());
    return json.array_field("numa_nodes", nodes_of(topology, selection)).end_object().finish();
}

std::string numactl_options(const Topology& topology, const Selection& selection) {
    const CpuSet cpus = selection.cpus();
    const CpuSet nodes = nodes_of(topology, selection);
    Row options;
    if (!cpus.empty()) {
        options.push_back("--physcpubind=" + cpus.to_string());
    }
    if (!nodes.empty()) {
        options.push_back("--membind=" + nodes.to_string());
    }
    if (options.empty()) {
        // Without options, numactl would run the program unbound.
        refuse("the selection has no CPUs and no memory to bind to");
    }
    return fmt::format("{}\n", fmt::join(options, " "));
}

}  // namespace

std::vector<Value> values_of(Object object, std::string_view name) { return Property(name).values(object); }

std::string abi2::query(const Topology& topology, std::span<const std::string> parts, const QueryOptions& options) {
    const std::vector<Property> properties = properties_named(options.attributes);
    const Selection selection = evaluate(topology, parts);
    switch (options.format) {
        case QueryFormat::table:
            break;
        case QueryFormat::json:
            return as_json(topology, selection, properties);
        case QueryFormat::count:
            return fmt::format("{}\n", selection.items().size());
        case QueryFormat::selectors:
            return table_of_values(selection, {Property("selector")});
        case QueryFormat::list:
            return selection.cpus().to_string() + '\n';
        case QueryFormat::taskset:
            return taskset_mask(selection.cpus()) + '\n';
        case QueryFormat::numactl:
            return numactl_options(topology, selection);
        case QueryFormat::hwloc:
            return hwloc_mask(selection.cpus()) + '\n';
    }
    return properties.empty() ? table_of_objects(selection) : table_of_values(selection, properties);
}

std::string abi2::query(const Topology& topology, std::span<const std::string> parts, const QueryOptions& options,
                        Diagnostics& warnings) {
    std::string text = query(topology, parts, options);
    note_slips(topology, parts, warnings);
    return text;
}

}  // namespace topofile
