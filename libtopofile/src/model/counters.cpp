#include "model/counters.hpp"

#include <algorithm>

#include "model/builder.hpp"
#include "model/store.hpp"

namespace topofile {

bool has_counters(const Topology& topology) {
    return std::ranges::any_of(topology.objects(), [](Object object) {
        return std::ranges::any_of(slots_of(object), [](const Slot& slot) { return spec_of(slot.id).counter; });
    });
}

Topology without_counters(const Topology& topology) {
    if (!has_counters(topology)) {
        return topology;
    }
    Builder builder(topology);
    for (const Object object : topology.objects()) {
        const ObjectBuilder copy = builder.object(object.index());
        for (const Slot& slot : slots_of(object)) {
            if (spec_of(slot.id).counter) {
                copy.unset(slot.id);
            }
        }
        if (object.kind() == Kind::edac) {
            copy.remove();
        }
    }
    Problems reported_before("");
    return std::move(builder).build(reported_before);
}

}  // namespace topofile
