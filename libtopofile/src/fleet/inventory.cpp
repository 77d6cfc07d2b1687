#include <algorithm>
#include <cstring>
#include <deque>
#include <fmt/format.h>
#include <mutex>
#include <topofile/inventory.hpp>

#include "base/columns.hpp"
#include "base/json_writer.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "fleet/host_names.hpp"
#include "model/describe.hpp"
#include "model/select/properties.hpp"
#include "model/select/selection.hpp"
#include "model/slots.hpp"

namespace topofile {
namespace {

struct Listed {
    std::string object;
    /// For each property.
    std::vector<std::vector<Value>> values;
};

/// The slot and the serial number are those that the chassis and the label show, as in a finding's `location`.
std::vector<Value> inventory_values(const Property& property, Object object) {
    const std::string_view name = property.spec().name;
    std::string text = name == "slot" ? location_of(object).slot : name == "serial" ? location_of(object).serial : "";
    return text.empty() ? property.values(object) : std::vector<Value>{std::move(text)};
}

std::vector<Listed> list_objects(const Topology& topology, const std::string& expression,
                                 const std::vector<Property>& properties, Doubts& doubts) {
    return mapped(objects_named(topology, expression, doubts), [&](Object object) {
        return Listed{object.selector(),
                      mapped(properties, [&](const Property& each) { return inventory_values(each, object); })};
    });
}

class InventoryWriter {
public:
    InventoryWriter(const std::vector<Property>& properties, InventoryFormat format)
        : properties_(properties), format_(format) {
        json_.begin_object().key("objects").begin_array();
        if (format == InventoryFormat::csv) {
            Row heads{"host", "object"};
            std::ranges::for_each(properties, [&](const Property& each) { heads.emplace_back(each.spec().name); });
            text_ = csv({heads});
        }
    }

    void add(const std::string& host, const Listed& listed) {
        if (format_ == InventoryFormat::json) {
            json_.begin_object().field("host", host).field("object", listed.object).key("attributes").begin_object();
            for (std::size_t column = 0; column < properties_.size(); ++column) {
                properties_[column].write(json_.key(properties_[column].spec().name), listed.values[column]);
            }
            json_.end_object().end_object();
            return;
        }
        Row cells{host, listed.object};
        for (std::size_t column = 0; column < properties_.size(); ++column) {
            const std::string cell = properties_[column].text(listed.values[column]);
            cells.push_back(cell.empty() && format_ == InventoryFormat::text ? "-" : cell);
        }
        text_ += format_ == InventoryFormat::csv ? csv({cells}) : fmt::format("{}\n", fmt::join(cells, "\t"));
    }

    std::string finish(const Fleet& fleet) && {
        if (format_ != InventoryFormat::json) {
            return std::move(text_);
        }
        fleet::write_unreadable(json_.end_array(), fleet.unreadable).array_field("missing", fleet.missing);
        return json_.end_object().finish();
    }

private:
    const std::vector<Property>& properties_;
    InventoryFormat format_;
    std::string text_;
    JsonWriter json_;
};

}  // namespace

Inventory abi2::take_inventory(const std::vector<std::string>& paths, const InventoryOptions& options,
                               const FleetOptions& nodes) {
    vet_expression(options.select);
    std::vector<Property> properties;
    for (const Property& property : properties_named(options.attributes)) {
        if (std::ranges::none_of(properties,
                                 [&](const Property& each) { return each.spec().name == property.spec().name; })) {
            properties.push_back(property);
        }
    }
    const std::vector<std::string> expected = fleet::expected_hosts(nodes);
    std::mutex mutex;
    bool names_anything = false;
    std::deque<std::vector<Listed>> lists;
    fleet::Workers workers(nodes.threads);
    fleet::NodeList all(paths, {.progress = nodes.progress}, workers, [&](const Topology& topology) {
        Doubts doubts;
        std::vector<Listed> list = list_objects(topology, options.select, properties, doubts);
        const std::lock_guard lock(mutex);
        names_anything = names_anything || !list.empty() || doubts.absent.empty();
        lists.push_back(std::move(list));
        return lists.size() - 1;
    });
    if (!names_anything) {
        throw Error(ErrorCode::bad_selector, fmt::format("{} names nothing on any node", in_quotes(options.select)));
    }
    Fleet fleet;
    fleet::name_hosts(all, expected, nodes.names_from_files, fleet);
    std::ranges::stable_sort(all.nodes, [](const fleet::Node& one, const fleet::Node& other) {
        return strverscmp(one.host.c_str(), other.host.c_str()) < 0;
    });
    InventoryWriter writer(properties, options.format);
    for (const fleet::Node& node : all.nodes) {
        for (const Listed& listed : std::exchange(lists[node.ticket], {})) {
            writer.add(node.host, listed);
        }
    }
    return {.report = std::move(writer).finish(fleet), .unreadable = fleet.unreadable, .missing = fleet.missing};
}

}  // namespace topofile
