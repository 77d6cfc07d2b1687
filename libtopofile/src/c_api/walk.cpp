#include <fmt/format.h>
#include <topofile/query.hpp>

#include "base/lists.hpp"
#include "c_api/boundary.hpp"
#include "model/select/properties.hpp"
#include "model/values.hpp"

using namespace topofile;
using namespace topofile::c_api;

namespace {

std::optional<double> number_in(const Value& value) {
    return std::visit(
        []<class T>(const T& held) -> std::optional<double> {
            if constexpr (std::is_arithmetic_v<T>) {
                return static_cast<double>(held);
            }
            return std::nullopt;
        },
        value);
}

}  // namespace

char** topofile_select(const topofile_topology* topology, const char* expression, topofile_error** error) {
    return guarded(error,
                   [&] { return selectors_of(select(topology_of(topology), required(expression, "the expression"))); });
}

char* topofile_parent(const topofile_topology* topology, const char* selector, topofile_error** error) {
    return guarded(error, [&] {
        const std::optional<Object> parent = object_of(topology, selector).parent();
        return hand_over(parent ? handle_of(*parent) : "");
    });
}

char** topofile_children(const topofile_topology* topology, const char* selector, topofile_error** error) {
    return guarded(error, [&] { return selectors_of(object_of(topology, selector).children()); });
}

char** topofile_attributes(const topofile_topology* topology, const char* selector, topofile_error** error) {
    return guarded(error, [&] {
        // As in `query`, `name` is what the user calls it.
        const auto name_of = [](const Slot& slot) {
            return std::string(slot.id == AttributeId::name ? "os_name" : spec_of(slot.id).name);
        };
        return hand_over_list(mapped(slots_of(object_of(topology, selector)), name_of));
    });
}

int topofile_get(const topofile_topology* topology, const char* selector, const char* name, char** value,
                 topofile_error** error) {
    return guarded(error, [&] {
        char*& stored = *required(value, "the value");
        const Property property(required(name, "the name"));
        const std::vector<Value> values = property.values(object_of(topology, selector));
        stored = values.empty() ? nullptr : hand_over(property.text(values));
        return values.empty() ? 0 : 1;
    });
}

int topofile_get_number(const topofile_topology* topology, const char* selector, const char* name, double* value,
                        topofile_error** error) {
    return guarded(error, [&] {
        const Property property(required(name, "the name"));
        const std::vector<Value> values = property.values(object_of(topology, selector));
        if (values.empty()) {
            return 0;
        }
        const std::optional<double> number = values.size() == 1 ? number_in(values.front()) : std::nullopt;
        if (!number) {
            throw Error(
                ErrorCode::bad_request,
                fmt::format("{} of {} is text, a set or several values; read it with topofile_get", name, selector));
        }
        *required(value, "the value") = *number;
        return 1;
    });
}
