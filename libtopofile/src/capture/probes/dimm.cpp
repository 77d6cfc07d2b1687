#include <array>

#include "base/lists.hpp"
#include "capture/probes/probes.hpp"
#include "capture/probes/smbios.hpp"
#include "capture/source/dir.hpp"

namespace topofile::sysfs {
namespace {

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

/// Only the structures that are read, each with only the strings that are used and do not identify it.
std::optional<std::string> anonymous_smbios(std::string_view table) {
    std::string kept;
    for (const Structure& device : take_structures(table)) {
        std::string fixed(device.fixed);
        std::string strings;
        char count = 0;
        constexpr std::array<StringField, 1> designation{{{0x04, attr::slot_label}}};
        using Fields = std::span<const StringField>;
        for (const StringField& field :
             device.type() == memory_device_type ? Fields(string_fields) : Fields(designation)) {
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

void add_module(Survey& survey, const Structure& device) {
    const ObjectBuilder dimm = survey.modules.emplace_back(survey.machine.add(Kind::dimm));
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
bool read_table(Survey& survey, const Dir& dir, std::string_view file) {
    const std::optional<std::string> bytes = dir.read_bytes(file, anonymous_smbios);
    if (!bytes) {
        return false;
    }
    std::string_view table = *bytes;
    for (const Structure& device : take_structures(table)) {
        if (device.type() != memory_device_type) {
            if (auto place = place_of(device)) {
                survey.firmware_places.push_back(std::move(*place));
            }
        } else if (device.number(at::size, 2) != 0) {  // A size of 0 is an empty slot.
            add_module(survey, device);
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
    if (read_table(survey, firmware / "dmi/tables", "DMI")) {
        return;
    }
    const Dir entries = firmware / "dmi/entries";
    for (const std::uint64_t type : {memory_device_type, system_slot_type, on_board_device_type}) {
        for (const Dir::Numbered& entry : entries.numbered(std::to_string(type) + '-')) {
            read_table(survey, entries / entry.name, "raw");
        }
    }
    // Containers mount an empty folder over it.
    if (firmware && firmware.names().empty()) {
        mark_unread(survey.machine, "dimm", "/sys/firmware is hidden");
    }
}

}  // namespace topofile::sysfs
