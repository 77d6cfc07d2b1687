#include "model/product_names.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "model/attributes.hpp"
#include "model/slots.hpp"

namespace topofile {
namespace {

struct KnownProduct {
    /// The vendor's id, then the device's.
    std::uint32_t ids = 0;
    std::string_view name;
};

// clang-format off
constexpr KnownProduct known_products[]{
    {0x1000'c010, "PEX880xx"}, {0x1000'c012, "PEX880xx"}, {0x1000'c030, "PEX890xx"}, {0x1000'c034, "PEX890xx"},
    {0x1002'66a1, "Instinct MI50/MI60"}, {0x1002'738c, "Instinct MI100"}, {0x1002'738e, "Instinct MI100"},
    {0x1002'7408, "Instinct MI250X"}, {0x1002'740c, "Instinct MI250X/MI250"}, {0x1002'740f, "Instinct MI210"},
    {0x1002'74a0, "Instinct MI300A"}, {0x1002'74a1, "Instinct MI300X"}, {0x1002'74a2, "Instinct MI308X"},
    {0x1002'74a5, "Instinct MI325X"}, {0x1002'74b5, "Instinct MI300X VF"}, {0x1002'75a0, "Instinct MI350X"},
    {0x1002'75a3, "Instinct MI355X"},
    {0x10b5'8724, "PEX 8724"}, {0x10b5'8725, "PEX 8725"}, {0x10b5'8732, "PEX 8732"}, {0x10b5'8747, "PEX 8747"},
    {0x10b5'8748, "PEX 8748"}, {0x10b5'8749, "PEX 8749"}, {0x10b5'8764, "PEX 8764"}, {0x10b5'8780, "PEX 8780"},
    {0x10b5'8796, "PEX 8796"}, {0x10b5'9733, "PEX 9733"}, {0x10b5'9749, "PEX 9749"}, {0x10b5'9765, "PEX 9765"},
    {0x10b5'9781, "PEX 9781"}, {0x10b5'9797, "PEX 9797"},
    {0x10de'102d, "Tesla K80"}, {0x10de'15f7, "Tesla P100 PCIe 12GB"}, {0x10de'15f8, "Tesla P100 PCIe 16GB"},
    {0x10de'15f9, "Tesla P100 SXM2 16GB"}, {0x10de'1ac2, "NVSwitch"}, {0x10de'1af1, "NVSwitch"},
    {0x10de'1b38, "Tesla P40"}, {0x10de'1db1, "Tesla V100 SXM2 16GB"}, {0x10de'1db4, "Tesla V100 PCIe 16GB"},
    {0x10de'1db5, "Tesla V100 SXM2 32GB"}, {0x10de'1db6, "Tesla V100 PCIe 32GB"}, {0x10de'1db8, "Tesla V100 SXM3 32GB"},
    {0x10de'1df6, "Tesla V100S PCIe 32GB"}, {0x10de'1eb8, "Tesla T4"}, {0x10de'20b0, "A100 SXM4 40GB"},
    {0x10de'20b2, "A100 SXM4 80GB"}, {0x10de'20b5, "A100 PCIe 80GB"}, {0x10de'20b7, "A30"},
    {0x10de'20f1, "A100 PCIe 40GB"}, {0x10de'20f3, "A800 SXM4 80GB"}, {0x10de'2235, "A40"}, {0x10de'2236, "A10"},
    {0x10de'2237, "A10G"}, {0x10de'22a3, "NVSwitch"}, {0x10de'2321, "H100 NVL"}, {0x10de'2322, "H800 PCIe"},
    {0x10de'2324, "H800"}, {0x10de'2329, "H20"}, {0x10de'2330, "H100 SXM5 80GB"}, {0x10de'2331, "H100 PCIe"},
    {0x10de'2335, "H200 SXM 141GB"}, {0x10de'2342, "GH200"}, {0x10de'26b5, "L40"}, {0x10de'26b9, "L40S"},
    {0x10de'27b8, "L4"}, {0x10de'2901, "B200"}, {0x10de'2941, "GB200"},
    {0x144d'a822, "PM172x NVMe SSD"}, {0x144d'a824, "PM173x NVMe SSD"}, {0x144d'a826, "PM174x NVMe SSD"},
    {0x15b3'1003, "ConnectX-3"}, {0x15b3'1007, "ConnectX-3 Pro"}, {0x15b3'1013, "ConnectX-4"},
    {0x15b3'1014, "ConnectX-4 VF"}, {0x15b3'1015, "ConnectX-4 Lx"}, {0x15b3'1016, "ConnectX-4 Lx VF"},
    {0x15b3'1017, "ConnectX-5"}, {0x15b3'1018, "ConnectX-5 VF"}, {0x15b3'1019, "ConnectX-5 Ex"},
    {0x15b3'101a, "ConnectX-5 Ex VF"}, {0x15b3'101b, "ConnectX-6"}, {0x15b3'101c, "ConnectX-6 VF"},
    {0x15b3'101d, "ConnectX-6 Dx"}, {0x15b3'101e, "ConnectX VF"}, {0x15b3'101f, "ConnectX-6 Lx"},
    {0x15b3'1021, "ConnectX-7"}, {0x15b3'1023, "ConnectX-8"}, {0x15b3'a2d6, "BlueField-2"},
    {0x15b3'a2dc, "BlueField-3"},
    {0x17db'0501, "Slingshot 11"},
    {0x1d0f'7064, "Inferentia"}, {0x1d0f'7164, "Trainium"}, {0x1d0f'7264, "Inferentia2"}, {0x1d0f'8061, "EBS"},
    {0x1d0f'ec20, "Elastic Network Adapter (ENA)"}, {0x1d0f'efa0, "Elastic Fabric Adapter (EFA)"},
    {0x1d0f'efa1, "Elastic Fabric Adapter (EFA)"}, {0x1d0f'efa2, "Elastic Fabric Adapter (EFA)"},
    {0x1da3'1000, "Gaudi"}, {0x1da3'1020, "Gaudi2"},
    {0x1e0f'0014, "CM7 NVMe SSD"},
    {0x8086'0bd5, "Data Center GPU Max 1550"}, {0x8086'0bd6, "Data Center GPU Max 1550"},
    {0x8086'0bd7, "Data Center GPU Max 1350"}, {0x8086'0bd8, "Data Center GPU Max 1350"},
    {0x8086'0bd9, "Data Center GPU Max 1100"}, {0x8086'0bda, "Data Center GPU Max 1100"},
    {0x8086'0bdb, "Data Center GPU Max 1100"}, {0x8086'1521, "I350 Ethernet"}, {0x8086'1533, "I210 Ethernet"},
    {0x8086'1537, "I210 Ethernet"}, {0x8086'24f0, "Omni-Path HFI"}, {0x8086'24f1, "Omni-Path HFI"},
    {0x8086'37d2, "X722 Ethernet"},
};
// clang-format on
static_assert(std::ranges::is_sorted(known_products, {}, &KnownProduct::ids));

}  // namespace

std::string_view known_product(Object function) {
    const std::uint64_t ids =
        function.get(attr::pci_vendor).value_or(0) << 16U | function.get(attr::pci_device).value_or(0);
    const auto found = std::ranges::equal_range(known_products, ids, {}, &KnownProduct::ids);
    return found.empty() ? "" : found.front().name;
}

bool is_placeholder(std::string_view name) {
    constexpr auto starts = std::to_array<std::string_view>(
        {"to be filled", "default string", "system product name", "system manufacturer", "base board ",
         "not applicable", "not available", "not defined", "o.e.m", "type1", "type2"});
    constexpr auto wholes =
        std::to_array<std::string_view>({"oem", "n/a", "na", "invalid", "undefined", "all series", "product name"});
    const std::string lower = to_lower(trim(name));
    return says_nothing(name) || std::ranges::count(wholes, lower) > 0 ||
           std::ranges::any_of(starts, [&](std::string_view start) { return lower.starts_with(start); });
}

bool has_model(Object machine) {
    return !is_placeholder(machine.get(attr::model).value_or("")) ||
           !is_placeholder(machine.get(attr::board_model).value_or(""));
}

}  // namespace topofile
