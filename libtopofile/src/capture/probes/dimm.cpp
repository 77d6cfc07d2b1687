#include <array>

#include "base/lists.hpp"
#include "capture/probes/probes.hpp"
#include "capture/source/dir.hpp"

namespace topofile::sysfs {
namespace {

constexpr std::uint64_t memory_device_type = 17;
constexpr std::size_t smbios_header_bytes = 4;

/// Offsets in an SMBIOS memory device.
namespace at {
constexpr std::size_t size = 0x0c;
constexpr std::size_t form_factor = 0x0e;
constexpr std::size_t technology = 0x12;
constexpr std::size_t rated_speed = 0x15;
constexpr std::size_t ranks = 0x1b;
constexpr std::size_t extended_size = 0x1c;
constexpr std::size_t configured_speed = 0x20;
}  // namespace at

struct StringField {
    std::size_t offset = 0;
    Key<std::string> key;
};
struct Code {
    std::uint64_t number = 0;
    std::string_view name;
};

// clang-format off
constexpr std::array<StringField, 6> string_fields{{
    {0x10, attr::slot}, {0x11, attr::bank}, {0x17, attr::vendor}, {0x18, attr::serial}, {0x19, attr::asset_tag},
    {0x1a, attr::model},
}};
constexpr std::array<Code, 3> form_factors{{{0x09, "DIMM"}, {0x0d, "SODIMM"}, {0x10, "Die"}}};
constexpr std::array<Code, 9> technologies{{
    {0x18, "DDR3"}, {0x1a, "DDR4"}, {0x1e, "LPDDR4"}, {0x1f, "NVM"}, {0x20, "HBM"}, {0x21, "HBM2"}, {0x22, "DDR5"},
    {0x23, "LPDDR5"}, {0x24, "HBM3"},
}};
// clang-format on

struct Structure {
    std::string_view fixed;
    std::vector<std::string_view> strings;

    /// 0 where the structure is too short, which for every field here also means "unknown".
    [[nodiscard]] std::uint64_t number(std::size_t offset, std::size_t size = 1) const {
        return little_endian(fixed, offset, size).value_or(0);
    }
    [[nodiscard]] std::string_view string(std::size_t offset) const {
        const std::uint64_t index = number(offset);
        return index >= 1 && index <= strings.size() ? trim(strings[index - 1]) : std::string_view();
    }
};

/// The memory devices of a table. `table` is left with what cannot be parsed.
std::vector<Structure> take_memory_devices(std::string_view& table) {
    constexpr std::string_view end_mark("\0\0", 2);
    constexpr std::uint64_t end_of_table_type = 127;
    std::vector<Structure> found;
    while (const auto length = little_endian(table, 1, 1)) {
        const auto type = little_endian(table, 0, 1);
        // One structure by itself may end with a single NUL, or none.
        const std::size_t end = std::min(table.find(end_mark, *length), table.size());
        if (*length < smbios_header_bytes || *length > table.size()) {
            break;
        }
        if (type == memory_device_type) {
            found.push_back({table.substr(0, *length), split(table.substr(*length, end - *length), '\0')});
        }
        table.remove_prefix(type == end_of_table_type ? table.size() : std::min(end + end_mark.size(), table.size()));
    }
    return found;
}

/// Only the memory devices, each with only the strings that are used and do not identify it.
std::optional<std::string> anonymous_smbios(std::string_view table) {
    std::string kept;
    for (const Structure& device : take_memory_devices(table)) {
        std::string fixed(device.fixed);
        std::string strings;
        char count = 0;
        for (const StringField& field : string_fields) {
            const std::string_view text = spec_of(field.key.id).identifying ? "" : device.string(field.offset);
            if (field.offset < fixed.size()) {
                fixed[field.offset] = text.empty() ? '\0' : ++count;
            }
            if (!text.empty()) {
                strings.append(text).push_back('\0');
            }
        }
        kept.append(fixed).append(strings).append(strings.empty() ? 2 : 1, '\0');
    }
    return kept;
}

std::optional<std::uint64_t> size_of(const Structure& device) {
    constexpr std::uint64_t unknown = 0xffff;
    constexpr std::uint64_t extended = 0x7fff;
    constexpr std::uint64_t in_kibibytes = 0x8000;
    const std::uint64_t size = device.number(at::size, 2);
    if (size == unknown) {
        return std::nullopt;
    }
    if (size == extended) {
        return (device.number(at::extended_size, 4) & 0x7fffffff) << 20;
    }
    return (size & in_kibibytes) != 0 ? (size - in_kibibytes) << 10 : size << 20;
}

std::optional<std::string_view> name_of(std::span<const Code> codes, std::uint64_t number) {
    const Code* const code = row_with(codes, &Code::number, number);
    return code != nullptr ? std::optional(code->name) : std::nullopt;
}

std::optional<std::uint64_t> if_known(std::uint64_t number) {
    return number != 0 && number != 0xffff ? std::optional(number) : std::nullopt;
}

void add_module(ObjectBuilder machine, const Structure& device) {
    const ObjectBuilder dimm = machine.add(Kind::dimm);
    dimm.set(attr::size, size_of(device));
    dimm.set(attr::form_factor, name_of(form_factors, device.number(at::form_factor)));
    dimm.set(attr::technology, name_of(technologies, device.number(at::technology)));
    dimm.set(attr::ranks, if_known(device.number(at::ranks) & 0xf));
    dimm.set(attr::rated_speed, if_known(device.number(at::rated_speed, 2)));
    dimm.set(attr::configured_speed, if_known(device.number(at::configured_speed, 2)));
    for (const StringField& field : string_fields) {
        if (const std::string_view text = device.string(field.offset); !text.empty()) {
            dimm.set(field.key, text);
        }
    }
}

/// False if the file cannot be read.
bool add_modules(ObjectBuilder machine, const Dir& dir, std::string_view file) {
    const std::optional<std::string> bytes = dir.read_bytes(file, anonymous_smbios);
    if (!bytes) {
        return false;
    }
    std::string_view table = *bytes;
    for (const Structure& device : take_memory_devices(table)) {
        // A size of 0 is an empty slot.
        if (device.number(at::size, 2) != 0) {
            add_module(machine, device);
        }
    }
    if (!trim(table).empty()) {
        dir.warn(file, "an SMBIOS structure has a wrong length");
    }
    return true;
}

}  // namespace

void probe_dimm(Survey& survey) {
    const Dir firmware = survey.root / "sys/firmware";
    if (add_modules(survey.machine, firmware / "dmi/tables", "DMI")) {
        return;
    }
    const Dir entries = firmware / "dmi/entries";
    for (const Dir::Numbered& entry : entries.numbered("17-")) {
        add_modules(survey.machine, entries / entry.name, "raw");
    }
    // Containers mount an empty folder over it.
    if (firmware && firmware.names().empty()) {
        mark_unread(survey.machine, "dimm", "/sys/firmware is hidden");
    }
}

}  // namespace topofile::sysfs
