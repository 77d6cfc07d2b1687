#include "capture/probes/smbios.hpp"

#include <algorithm>

#include "capture/probes/probes.hpp"
#include "model/slots.hpp"

namespace topofile::sysfs {
namespace {

/// The functions of the device at an address.
std::vector<ObjectBuilder> device_at(const Survey& survey, PciAddress address) {
    std::vector<ObjectBuilder> functions;
    for (address.function = 0; address.function < 8; ++address.function) {
        if (const PciFunction* const function = survey.function(address)) {
            functions.push_back(function->object);
        }
    }
    return functions;
}

/// Firmware gives the address of the card or of its port, and for an empty slot, any address at all.
std::vector<ObjectBuilder> occupants_of(const Survey& survey, FirmwarePlace place) {
    constexpr std::uint64_t first_bridge_class = 0x0600;
    constexpr std::uint64_t last_system_class = 0x08ff;
    constexpr std::uint32_t garbled_domain = 0xff00;
    place.address.domain = place.address.domain == garbled_domain ? 0 : place.address.domain;
    const PciFunction* const function = survey.function(place.address);
    if (function == nullptr) {
        return {};
    }
    const std::uint64_t* const bus = function->object.find(attr::secondary_bus);
    const std::string* const type = function->object.find(attr::port_type);
    const bool is_on_root_bus = function->object.parent()->kind() == Kind::host_bridge;
    if (bus != nullptr && (is_on_root_bus || (type != nullptr && *type == "downstream_port"))) {
        const auto card = device_at(survey, {.domain = place.address.domain, .bus = static_cast<std::uint8_t>(*bus)});
        return card.empty() ? std::vector{function->object} : card;
    }
    const std::uint64_t* const code = function->object.find(attr::pci_class);
    const bool is_chipset =
        is_on_root_bus && (code == nullptr || (*code >= first_bridge_class && *code <= last_system_class));
    return place.is_used && !is_chipset ? device_at(survey, place.address) : std::vector<ObjectBuilder>();
}

}  // namespace

std::vector<Structure> take_structures(std::string_view& table) {
    constexpr std::string_view end_mark("\0\0", 2);
    constexpr std::size_t header_bytes = 4;
    constexpr std::uint64_t end_of_table_type = 127;
    std::vector<Structure> found;
    while (const auto length = little_endian(table, 1, 1)) {
        const auto type = little_endian(table, 0, 1);
        // One structure by itself may end with a single NUL, or none.
        const std::size_t end = std::min(table.find(end_mark, *length), table.size());
        if (*length < header_bytes || *length > table.size()) {
            break;
        }
        if (type == memory_device_type || type == system_slot_type || type == on_board_device_type) {
            found.push_back({table.substr(0, *length), split(table.substr(*length, end - *length), '\0')});
        }
        table.remove_prefix(type == end_of_table_type ? table.size() : std::min(end + end_mark.size(), table.size()));
    }
    return found;
}

std::optional<FirmwarePlace> place_of(const Structure& structure) {
    constexpr std::uint64_t available = 3;
    constexpr std::uint64_t enabled = 0x80;
    const bool is_slot = structure.type() == system_slot_type;
    const std::size_t at = is_slot ? 0x0d : 0x07;
    const std::uint64_t place = structure.number(at + 3);
    const PciAddress address{static_cast<std::uint32_t>(structure.number(at, 2)),
                             static_cast<std::uint8_t>(structure.number(at + 2)), static_cast<std::uint8_t>(place >> 3),
                             static_cast<std::uint8_t>(place & 7)};
    // All ones in any part stand for none.
    if (structure.fixed.size() < at + 4 || address.bus == 0xff || place == 0xff ||
        (is_slot && says_nothing(structure.string(0x04)))) {
        return std::nullopt;
    }
    return FirmwarePlace{
        .address = address,
        .slot = std::string(is_slot ? structure.string(0x04) : ""),
        .is_used = is_slot ? structure.number(0x07) != available : (structure.number(0x05) & enabled) != 0};
}

void label_slots(const Survey& survey) {
    // Where two claim one address, the one in use comes last, and counts.
    std::vector<FirmwarePlace> places = survey.firmware_places;
    std::ranges::stable_sort(places, {}, &FirmwarePlace::is_used);
    for (const FirmwarePlace& place : places) {
        for (const ObjectBuilder function : occupants_of(survey, place)) {
            if (!place.slot.empty()) {
                function.set(attr::slot_label, place.slot);
            } else if (place.is_used) {
                function.set(attr::on_board, true);
            }
        }
    }
}

}  // namespace topofile::sysfs
