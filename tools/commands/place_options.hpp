#pragma once
#include <cstdint>
#include <topofile/placement.hpp>
#include <vector>

#include "cli/command.hpp"

/// The options that say how to place ranks, which `place` and `exec` share.
namespace topofile::cli {

/// `own`, followed by those.
[[nodiscard]] std::vector<Option> with_place_options(std::vector<Option> own);
[[nodiscard]] PlaceOptions place_options(const Arguments& arguments, std::uint32_t ranks);
/// The same, and the options that say which variables a rank gets.
[[nodiscard]] std::vector<Option> with_launch_options(std::vector<Option> own);
[[nodiscard]] PlaceOptions launch_options(const Arguments& arguments, std::uint32_t ranks);

/// The value of an option that counts ranks, threads or GPUs.
[[nodiscard]] std::optional<std::uint32_t> count_option(const Arguments& arguments, std::string_view name,
                                                        std::uint32_t least = 1);
/// Throws Error unless `rank` is one of `ranks`.
void require_rank(std::uint32_t rank, std::uint32_t ranks);

}  // namespace topofile::cli
