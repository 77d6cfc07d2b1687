#pragma once
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "capture/survey.hpp"

/// Firmware's table of the machine's parts.
namespace topofile::sysfs {

inline constexpr std::uint64_t system_slot_type = 9;
inline constexpr std::uint64_t memory_device_type = 17;
inline constexpr std::uint64_t on_board_device_type = 41;

struct Structure {
    std::string_view fixed;
    std::vector<std::string_view> strings;

    [[nodiscard]] std::uint64_t type() const { return number(0); }

    /// 0 where the structure is too short, which for every field here also means "unknown".
    [[nodiscard]] std::uint64_t number(std::size_t offset, std::size_t size = 1) const {
        return little_endian(fixed, offset, size).value_or(0);
    }

    [[nodiscard]] std::string_view string(std::size_t offset) const {
        const std::uint64_t index = number(offset);
        return index >= 1 && index <= strings.size() ? trim(strings[index - 1]) : std::string_view();
    }
};

/// The structures of those three types. `table` is left with what cannot be parsed.
[[nodiscard]] std::vector<Structure> take_structures(std::string_view& table);

/// For a slot or an on-board device that has an address.
[[nodiscard]] std::optional<FirmwarePlace> place_of(const Structure& structure);

}  // namespace topofile::sysfs
