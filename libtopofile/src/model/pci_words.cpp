#include "model/pci_words.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/pci_tree.hpp"

namespace topofile {
namespace {

using Word = std::pair<std::uint64_t, std::string_view>;

/// Those common in clusters, so that a file without names still reads well.
constexpr Word vendors[]{
    {0x1000, "Broadcom"},        {0x1002, "AMD"},     {0x1014, "IBM"},       {0x1022, "AMD"},
    {0x102b, "Matrox"},          {0x1077, "QLogic"},  {0x10b5, "PLX"},       {0x10de, "NVIDIA"},
    {0x10ec, "Realtek"},         {0x10ee, "Xilinx"},  {0x11f8, "Microchip"}, {0x1234, "QEMU"},
    {0x1344, "Micron"},          {0x144d, "Samsung"}, {0x14e4, "Broadcom"},  {0x15b3, "Mellanox"},
    {0x15b7, "Western Digital"}, {0x17db, "Cray"},    {0x19e5, "Huawei"},    {0x1a03, "ASPEED"},
    {0x1af4, "Red Hat"},         {0x1b36, "Red Hat"}, {0x1c5c, "SK hynix"},  {0x1d0f, "Amazon"},
    {0x1e0f, "Kioxia"},          {0x8086, "Intel"},
};

constexpr Word classes[]{
    {0x0100, "SCSI controller"},
    {0x0101, "IDE controller"},
    {0x0104, "RAID controller"},
    {0x0106, "SATA controller"},
    {0x0107, "SAS controller"},
    {0x0108, "NVMe drive"},
    {0x0200, "Ethernet NIC"},
    {0x0207, "InfiniBand NIC"},
    {0x0208, "fabric NIC"},
    {0x0300, "VGA controller"},
    {0x0380, "display"},
    {0x0403, "audio device"},
    {0x0600, "host bridge"},
    {0x0601, "ISA bridge"},
    {0x0806, "IOMMU"},
    {0x0c03, "USB controller"},
    {0x0c04, "Fibre Channel adapter"},
    {0x0c05, "SMBus controller"},
    {0x0c06, "InfiniBand NIC"},
};

std::optional<std::string_view> look_up(std::span<const Word> table, std::optional<std::uint64_t> code) {
    const auto found = std::ranges::find_if(table, [code](const Word& word) { return word.first == code; });
    return found != table.end() ? std::optional(found->second) : std::nullopt;
}

std::string_view bridge_noun(Object bridge) {
    switch (port_side(bridge)) {
        case PortSide::root:
            return "root port";
        case PortSide::upstream:
            return bridge.get(attr::cxl_role) ? "CXL switch" : "PCIe switch";
        case PortSide::downstream:
            return "switch port";
        case PortSide::not_a_port:
            break;
    }
    return "PCI bridge";
}

}  // namespace

std::string short_vendor_name(Object function) {
    if (const auto known = look_up(vendors, function.get(attr::pci_vendor))) {
        return std::string(*known);
    }
    std::string_view name = function.get(attr::vendor_name).value_or("");
    for (const std::string_view ending :
         {",", " [", " Corp", " Inc", " Co.", " Co ", " Ltd", " Technolog", " Semiconductor", " Electronics"}) {
        name = name.substr(0, name.find(ending));
    }
    return std::string(trim(name));
}

std::string_view class_noun(Object function) {
    const auto by_class = look_up(classes, function.get(attr::pci_class));
    switch (role_of(function)) {
        case Role::bridge:
            return bridge_noun(function);
        case Role::gpu:
            return "GPU";
        case Role::nic:
            return by_class.value_or("NIC");
        case Role::drive:
            return by_class.value_or("storage controller");
        case Role::accelerator:
            return "accelerator";
        case Role::cxl_memory:
            return "CXL memory";
        case Role::gpu_switch:
            return "NVSwitch";
        case Role::other:
            break;
    }
    return by_class.value_or("PCI device");
}

}  // namespace topofile
