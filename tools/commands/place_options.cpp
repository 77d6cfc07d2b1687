#include "commands/place_options.hpp"

#include <array>
#include <fmt/format.h>

#include "cli/common.hpp"

namespace topofile::cli {
namespace {

constexpr std::array<std::string_view, 5> levels{"numa", "package", "l3", "core", "thread"};

}  // namespace

std::vector<Option> with_place_options(std::vector<Option> own) {
    own.insert(
        own.end(),
        {
            {.name = "--threads", .value = "N", .help = "Threads for each rank; by default, one for each of its cores"},
            {.name = "--smt", .value = "N", .help = "Hardware threads to use of each core"},
            {.name = "--core-kind", .value = "KIND", .help = "Use only performance or efficiency cores, or cpu_kind:N"},
            {.name = "--gpus-per-rank", .value = "N", .help = "GPUs for each rank; by default, all are shared out"},
            {.name = "--map-by",
             .value = "LEVEL",
             .help = "Deal ranks to these in turn; by default, they follow the GPUs",
             .choices = {levels.begin(), levels.end()}},
            {.name = "--bind-to",
             .value = "LEVEL",
             .help = "How wide a rank's CPU mask is",
             .choices = {levels.begin(), levels.end()},
             .fallback = "core"},
            {.name = "--restrict", .value = "SELECTOR", .help = "Use only these objects, or this list of CPUs"},
            {.name = "--reserve", .value = "SELECTOR", .help = "Leave these objects, or this list of CPUs, free"},
            {.name = "--oversubscribe", .help = "Let ranks share cores where there are too few"},
        });
    return own;
}

std::vector<Option> with_launch_options(std::vector<Option> own) {
    own = with_place_options(std::move(own));
    own.push_back({.name = "--no-gpu-env", .help = "Leave CUDA_VISIBLE_DEVICES and the other GPU variables alone"});
    own.push_back({.name = "--no-nic-env", .help = "Leave the variables of UCX, NCCL and libfabric alone"});
    return own;
}

PlaceOptions launch_options(const Arguments& arguments, std::uint32_t ranks) {
    PlaceOptions options = place_options(arguments, ranks);
    options.gpu_variables = !arguments.flag("--no-gpu-env");
    options.nic_variables = !arguments.flag("--no-nic-env");
    return options;
}

PlaceOptions place_options(const Arguments& arguments, std::uint32_t ranks) {
    const auto map_by = arguments.value("--map-by");
    return {.ranks = ranks,
            .threads = count_option(arguments, "--threads"),
            .smt = count_option(arguments, "--smt"),
            .core_kind = arguments.value("--core-kind").value_or(""),
            .gpus_per_rank = count_option(arguments, "--gpus-per-rank", 0),
            .map_by = map_by ? std::optional(chosen(levels, map_by, CpuLevel::core)) : std::nullopt,
            .bind_to = chosen(levels, arguments.value("--bind-to"), CpuLevel::core),
            .restrict_to = arguments.value("--restrict").value_or(""),
            .reserve = arguments.value("--reserve").value_or(""),
            .oversubscribe = arguments.flag("--oversubscribe")};
}

std::optional<std::uint32_t> count_option(const Arguments& arguments, std::string_view name, std::uint32_t least) {
    const auto count = arguments.number(name, least, PlaceOptions::most);
    return count ? std::optional(static_cast<std::uint32_t>(*count)) : std::nullopt;
}

void require_rank(std::uint32_t rank, std::uint32_t ranks) {
    if (rank >= ranks) {
        throw Error(ErrorCode::bad_request, fmt::format("there is no rank {}: the ranks are 0 to {}", rank, ranks - 1));
    }
}

}  // namespace topofile::cli
