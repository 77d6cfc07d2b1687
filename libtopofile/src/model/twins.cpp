#include "model/twins.hpp"

#include "base/hash.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"
#include "model/values.hpp"

namespace topofile {

CardModel card_model_of(Object function) {
    return {function.get(attr::pci_vendor), function.get(attr::pci_device), function.get(attr::pci_subvendor),
            function.get(attr::pci_subdevice)};
}

std::optional<std::string_view> board_id_of(Object function) {
    const auto device = std::ranges::find(function.children(), Kind::rdma, &Object::kind);
    return device != function.children().end() ? device->get(attr::board_id) : std::nullopt;
}

FunctionModel function_model_of(Object function) {
    PciAddress address = *function.get(attr::address);
    const std::uint8_t own = address.function;
    std::size_t functions = 0;
    for (address.function = 0; address.function < 8; ++address.function) {
        const auto other = find_pci(function, address);
        functions += other && !is_virtual_function(*other) && card_model_of(*other) == card_model_of(function) ? 1 : 0;
    }
    return {card_model_of(function), own, functions};
}

bool is_piece(Object object) {
    constexpr KindSet whole = kinds::pci_tree | KindSet{Kind::machine, Kind::cxl_region, Kind::numa, Kind::dimm};
    if (kinds::cpu_tree.contains(object.kind())) {
        return object.parent()->kind() == Kind::core;
    }
    return kinds::os_devices.contains(object.kind()) ? object.parent()->kind() != Kind::machine
                                                     : !whole.contains(object.kind());
}

std::uint64_t makeup_of(Object object) {
    std::uint64_t hash = mix(0, object.kind());
    for (const Slot& slot : slots_of(object)) {
        const AttributeSpec& spec = spec_of(slot.id);
        if (slot.id != AttributeId::memory && spec.varies == Varies::never && !spec.counter &&
            (!spec.identifying || spec.cause == Cause::label)) {
            hash = mix_value(mix(hash, slot.id), slot.value);
        }
    }
    for (const Object child : object.children()) {
        // What another tool added matters only once a user has named it.
        const bool counts = child.kind() == Kind::misc ? child.get(attr::alias) || child.get(attr::label)
                                                       : kinds::hardware.contains(child.kind());
        hash = counts && is_piece(child) ? mix(hash, makeup_of(child)) : hash;
    }
    return hash;
}

Measured typical_of(std::vector<Measured> twins) {
    std::ranges::stable_sort(twins, {}, &Measured::value);
    return *std::ranges::lower_bound(twins, twins[twins.size() / 2].value, {}, &Measured::value);
}

}  // namespace topofile
