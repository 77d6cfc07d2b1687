// hwloc does not record SR-IOV, but a virtual function has a device id of its own.
#include <algorithm>
#include <array>

#include "format/hwloc/reading.hpp"

namespace topofile::hwloc {
namespace {

/// Vendor and device, for files without the names from `pci.ids`, or whose name does not say it.
// clang-format off
constexpr auto virtual_ids = std::to_array<std::uint64_t>({
    0x15b3'1004, 0x15b3'1012, 0x15b3'1014, 0x15b3'1016, 0x15b3'1018, 0x15b3'101a, 0x15b3'101c, 0x15b3'101e,  // Mellanox
    0x8086'10ca, 0x8086'10ed, 0x8086'1515, 0x8086'1520, 0x8086'154c, 0x8086'1565, 0x8086'15a8, 0x8086'1889,  // Intel
    0x8086'37cd,
    0x14e4'16c1, 0x14e4'16d3, 0x14e4'16dc, 0x14e4'1806, 0x14e4'1807,  // Broadcom
    0x1137'0071, 0x1137'00cf,                                         // Cisco
});
// clang-format on

bool looks_virtual(ObjectBuilder function, std::uint64_t vendor) {
    const std::uint64_t* const device = function.find(attr::pci_device);
    const std::string* const name = function.find(attr::device_name);
    return (device && std::ranges::find(virtual_ids, vendor << 16 | *device) != virtual_ids.end()) ||
           (name && (name->find("Virtual Function") != std::string::npos || name->ends_with(" VF")));
}

}  // namespace

// A virtual function follows its physical one below the same bridge. A guest sees no physical one, and its function
// then counts as a device of its own. Which port of a card it belongs to is not in the file, so it goes to the first.
void find_virtual_functions(const std::map<PciAddress, ObjectBuilder>& functions) {
    std::map<std::pair<std::uint32_t, std::uint64_t>, ObjectBuilder> first_physical;
    for (const auto& [address, function] : functions) {
        const std::uint64_t* const vendor = function.find(attr::pci_vendor);
        const std::uint64_t* const pci_class = function.find(attr::pci_class);
        if (!vendor || !pci_class || function.find(attr::physical_function)) {
            continue;
        }
        const std::pair card(function.parent()->index(), *vendor << 16 | *pci_class);
        if (!looks_virtual(function, *vendor)) {
            first_physical.emplace(card, function);
        } else if (const auto physical = first_physical.find(card); physical != first_physical.end()) {
            function.refer(attr::physical_function, physical->second);
        }
    }
}

}  // namespace topofile::hwloc
