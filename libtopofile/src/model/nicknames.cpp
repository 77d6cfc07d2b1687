#include "model/nicknames.hpp"

#include <array>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/attributes.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/network.hpp"

namespace topofile {

std::string nickname_of(Object device) {
    if (device.kind() != Kind::pci) {
        return device.kind() == Kind::block ? "Disk" : std::string(noun_for(device.kind()));
    }
    const std::string product = product_name(device);
    for (const std::string_view word : words(product)) {
        if (word.starts_with("ConnectX") || word.starts_with("BlueField")) {
            return std::string(word.substr(0, word.find_first_of(",]/")));
        }
        if (word == "WiFi" || word == "Wi-Fi" || word == "Wireless") {
            return "Wi-Fi";
        }
        if (word == "(ENA)") {
            return "ENA";
        }
    }
    if (const std::string_view network = network_of(device); !network.empty()) {
        return std::string(network);
    }
    using ClassWord = std::pair<std::uint64_t, std::string_view>;
    // clang-format off
    constexpr auto by_class = std::to_array<ClassWord>({
        {0x0100, "SCSI"}, {0x0101, "IDE"}, {0x0104, "RAID"}, {0x0106, "SATA"}, {0x0107, "SAS"}, {0x0108, "NVMe"},
        {0x0200, "Ethernet"}, {0x0300, "VGA"}, {0x0403, "Audio"}, {0x0502, "CXL"},
        {0x0c03, "USB"}, {0x0c04, "FC"}, {0x0c05, "SMBus"},
    });
    // clang-format on
    if (const auto* const row = row_with(by_class, &ClassWord::first, device.get(attr::pci_class))) {
        return std::string(row->second);
    }
    switch (role_of(device)) {
        case Role::nic:
            return "NIC";
        case Role::drive:
            return "Drive";
        case Role::accelerator:
            return "Accelerator";
        case Role::gpu_switch:
            return "NVSwitch";
        default:
            return "Device";
    }
}

}  // namespace topofile
