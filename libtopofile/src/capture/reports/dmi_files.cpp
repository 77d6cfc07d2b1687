#include <algorithm>
#include <array>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "capture/probes/smbios.hpp"
#include "capture/reports/paste.hpp"
#include "capture/reports/sysfs_files.hpp"

namespace topofile::reports {
namespace {

using sysfs::memory_device_type;
constexpr std::string_view no_module = "No Module Installed";

struct DmiFile {
    std::uint64_t type = 0;
    const char* name = "";
    std::string_view file;
};

/// An offset in a memory device, or a code of the SMBIOS specification, with dmidecode's name for it.
struct DmiName {
    const char* name = "";
    std::size_t number = 0;
};

// clang-format off
constexpr auto id_files = std::to_array<DmiFile>({
    {0, "Vendor", "bios_vendor"}, {0, "Version", "bios_version"}, {0, "Release Date", "bios_date"},
    {1, "Manufacturer", "sys_vendor"}, {1, "Product Name", "product_name"}, {1, "Serial Number", "product_serial"},
    {1, "UUID", "product_uuid"}, {2, "Manufacturer", "board_vendor"}, {2, "Product Name", "board_name"},
    {2, "Serial Number", "board_serial"}, {3, "Serial Number", "chassis_serial"}, {3, "Asset Tag", "chassis_asset_tag"},
});
constexpr auto module_strings = std::to_array<DmiName>({
    {"Locator", 0x10}, {"Bank Locator", 0x11}, {"Manufacturer", 0x17}, {"Serial Number", 0x18}, {"Asset Tag", 0x19},
    {"Part Number", 0x1a}});
constexpr auto module_speeds = std::to_array<DmiName>({
    {"Speed", 0x15}, {"Configured Memory Speed", 0x20}, {"Configured Clock Speed", 0x20}});
constexpr auto form_factor_codes = std::to_array<DmiName>({{"DIMM", 0x09}, {"SODIMM", 0x0d}, {"Die", 0x10}});
constexpr auto technology_codes = std::to_array<DmiName>({
    {"DDR3", 0x18}, {"DDR4", 0x1a}, {"LPDDR4", 0x1e}, {"Logical non-volatile device", 0x1f}, {"HBM", 0x20},
    {"HBM2", 0x21}, {"DDR5", 0x22}, {"LPDDR5", 0x23}, {"HBM3", 0x24}});
// clang-format on

/// dmidecode's kB, MB and GB are powers of 1024, which it spells KiB, MiB and GiB from 3.7 on.
std::optional<std::uint64_t> kibibytes_in(std::string_view size) {
    constexpr std::string_view units = "kmgt";
    const std::vector<std::string_view> parts = words(size);
    const auto number = parts.size() == 2 && parts[1].ends_with('B') ? parse_unsigned(parts[0]) : std::nullopt;
    const std::size_t power = number ? units.find(to_lower(parts[1]).front()) : units.npos;
    return power != units.npos && number <= UINT32_MAX ? std::optional(*number << 10 * power) : std::nullopt;
}

std::string encode_module(const DmiRecord& record) {
    constexpr std::size_t length = 0x22;
    std::string bytes(length, '\0');
    const auto put = [&bytes](std::size_t offset, std::uint64_t value, std::size_t size) {
        for (std::size_t byte = 0; byte < size; ++byte) {
            bytes[offset + byte] = static_cast<char>(value >> 8 * byte);
        }
    };
    const auto text = [&record](const char* name) { return value_at(record.values, name).value_or(""); };
    const auto code = [&](std::span<const DmiName> codes, const char* name) {
        const DmiName* const row = row_with(codes, &DmiName::name, text(name));
        return row != nullptr ? row->number : 0;
    };
    put(0, memory_device_type | length << 8, 2);
    const auto size = kibibytes_in(text("Size"));
    put(0x0c, !size ? 0xffff : *size < 1024 ? 0x8000 | *size : 0x7fff, 2);
    put(0x1c, size.value_or(0) >> 10, 4);
    put(0x0e, code(form_factor_codes, "Form Factor"), 1);
    put(0x12, code(technology_codes, "Type"), 1);
    put(0x1b, parse_unsigned(text("Rank")).value_or(0), 1);
    for (const DmiName& speed : module_speeds) {
        const std::string value = text(speed.name);
        if (const auto number = parse_unsigned(value.substr(0, value.find(' '))); number && *number <= UINT16_MAX) {
            put(speed.number, *number, 2);
        }
    }
    std::string strings;
    std::uint64_t count = 0;
    for (const DmiName& field : module_strings) {
        if (const std::string value = printable(text(field.name)); !value.empty()) {
            put(field.number, ++count, 1);
            strings.append(value).push_back('\0');
        }
    }
    return bytes.append(strings).append(strings.empty() ? 2 : 1, '\0');
}

/// A slot or an on-board device; nothing for one without an address.
std::string encode_place(const DmiRecord& record) {
    constexpr char in_use = 4;
    constexpr char available = 3;
    const auto text = [&record](const char* name) { return printable(value_at(record.values, name).value_or("")); };
    const auto address = PciAddress::parse(text("Bus Address"));
    if (!address) {
        return {};
    }
    const bool is_slot = record.type == sysfs::system_slot_type;
    std::string bytes(is_slot ? 0x0d : 0x07, '\0');
    for (const unsigned byte : {address->domain, address->domain >> 8, unsigned{address->bus},
                                static_cast<unsigned>(address->device << 3 | address->function)}) {
        bytes += static_cast<char>(byte);
    }
    bytes[0] = static_cast<char>(record.type);
    bytes[1] = static_cast<char>(bytes.size());
    bytes[4] = 1;
    if (is_slot) {
        bytes[0x07] = text("Current Usage") == "Available" ? available : in_use;
    } else {
        bytes[0x05] = text("Status") == "Enabled" ? '\x80' : '\0';
    }
    return bytes.append(text("Designation")).append(2, '\0');
}

bool is_vacant(const DmiRecord& module) {
    const std::string size = value_at(module.values, "Size").value_or("");
    return size == no_module || kibibytes_in(size) == 0U;
}

}  // namespace

void write_dmi_files(const DmiTable& table, sysfs::MemoryTree& tree) {
    std::string structures;
    std::set<std::uint64_t> types;
    for (const auto& [handle, record] : table.records) {
        // The kernel takes the first of each type.
        const bool is_first = types.insert(record.type).second;
        for (const DmiFile& file : id_files) {
            if (const auto value =
                    is_first && file.type == record.type ? value_at(record.values, file.name) : std::nullopt) {
                write_text(tree, "sys/devices/virtual/dmi/id/" + std::string(file.file),
                           file.file == "product_uuid" ? to_lower(*value) : *value);
            }
        }
        // One that was cut off before its slot's name could be taken for any other.
        if (record.type == memory_device_type && !is_vacant(record) &&
            (table.ended || record.values.contains("Locator"))) {
            structures += encode_module(record);
        }
        structures += encode_place(record);
    }
    if (!table.records.empty()) {
        write_text(tree, "sys/firmware/dmi/tables/DMI", std::move(structures));
    }
}

void complete_dmi(const DmiTable& table, const sysfs::Survey& survey, Gaps& gaps) {
    if (survey.machine.find(attr::model) == nullptr && survey.machine.find(attr::bios_version) == nullptr) {
        gaps.add("dmi");
    }
    if (table.ended) {
        return;
    }
    if (survey.machine.find(attr::serial) == nullptr) {
        gaps.add("serials");
    }
    gaps.add("dimm", table.records.empty() ? not_in_report : "it may be cut off");
    // Of a table that is not whole, only the slots that it calls empty are known to be.
    for (const auto& [handle, record] : table.records) {
        if (record.type == memory_device_type && is_vacant(record) && record.values.contains("Type")) {
            const ObjectBuilder slot = survey.machine.add(Kind::dimm);
            slot.set(attr::size, 0);
            slot.set(attr::slot, value_at(record.values, "Locator"));
            slot.set(attr::bank, value_at(record.values, "Bank Locator"));
        }
    }
}

}  // namespace topofile::reports
