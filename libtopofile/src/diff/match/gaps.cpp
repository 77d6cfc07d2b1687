// What a report or nvidia-smi would not have shown, where that depends on the place in the tree.
#include <algorithm>

#include "diff/match/match.hpp"
#include "model/pci_tree.hpp"

namespace topofile::diffing {
namespace {

std::optional<std::uint64_t> bus_below(Object holder) {
    return holder.get(holder.kind() == Kind::host_bridge ? attr::bus : attr::secondary_bus);
}

}  // namespace

bool Match::lies_past_end(Object object) const {
    const std::optional<std::int64_t> last = coverage[opposite(side_of(object))].last_listed();
    if (!last || !kinds::pci_tree.contains(object.kind())) {
        return false;
    }
    if (flat_pci) {
        return address_number(object) > *last;
    }
    while (!paired(*object.parent())) {
        object = *object.parent();
    }
    const Object holder = *partner(*object.parent());
    if (holder.kind() == Kind::machine || object.kind() == Kind::host_bridge) {
        return address_number(object) > *last;
    }
    if (holder.kind() == Kind::pci && !is_unread(holder, "pci_below") && !is_virtual_function(object)) {
        return false;
    }
    // The two sides may number their buses differently.
    const auto own_bus = bus_below(*object.parent());
    const auto other_bus = bus_below(holder);
    const auto bus_at = [](Object each, std::uint64_t bus) {
        return (address_number(each) & ~0xffff) + static_cast<std::int64_t>(bus << 8);
    };
    return !own_bus || !other_bus ||
           address_number(object) - bus_at(object, *own_bus) + bus_at(holder, *other_bus) > *last;
}

bool Match::is_unseen_view(Object object) const {
    const auto gpu = object.get(attr::runtime) == "nvml" ? partner(*object.parent()) : std::nullopt;
    return gpu && topofile::sees(*gpu, Sight::own_gaps) && (lacks_topic(*gpu, "mig") || !has_nvml_view(*gpu));
}

}  // namespace topofile::diffing
