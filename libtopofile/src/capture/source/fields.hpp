#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Files of `name: value` or `name value` lines, as procfs and KFD write them.
namespace topofile::sysfs {

/// Takes the first line off `text`.
[[nodiscard]] std::string_view take_line(std::string_view& text);

/// The trimmed value of the first line with that name; nullopt if there is none, or it is blank.
[[nodiscard]] std::optional<std::string_view> field(std::string_view text, std::string_view name, char separator = ':');
[[nodiscard]] std::optional<std::uint64_t> number_field(std::string_view text, std::string_view name,
                                                        char separator = ':');

/// Only the lines with these names, and the blank ones: what is safe to put into an anonymous snapshot.
[[nodiscard]] std::string only_fields(std::string_view text, std::span<const std::string_view> names,
                                      char separator = ':');

}  // namespace topofile::sysfs
