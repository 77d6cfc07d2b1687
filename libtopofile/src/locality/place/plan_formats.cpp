#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <topofile/annotation.hpp>
#include <topofile/placement.hpp>

#include "base/columns.hpp"
#include "base/cpu_mask.hpp"
#include "base/json_writer.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "locality/place/core_numbers.hpp"
#include "locality/place/job.hpp"
#include "locality/refuse.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

namespace topofile {
namespace {

/// `nic:2 (mlx5_2)`
std::string both_names(Object object) {
    const std::vector<std::string> names = object.kind() == Kind::pci ? os_names(object) : std::vector<std::string>{};
    return names.empty() ? short_name(object) : fmt::format("{} ({})", short_name(object), names.front());
}

using namespace locality;

constexpr std::string_view word_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:=/";

bool is_plain_word(std::string_view text) { return text.find_first_not_of(word_letters) == std::string_view::npos; }

std::string shell_word(std::string_view text) {
    return is_plain_word(text) ? std::string(text) : fmt::format("'{}'", fmt::join(split(text, '\''), R"('\'')"));
}

template <class Items, class Text>
std::string listed(const Items& items, Text text, std::string_view separator = ",") {
    return fmt::format("{}", fmt::join(mapped(items, text), separator));
}

CpuSet core_positions(const Rank& rank) {
    CpuSet positions;
    for (const Object core : rank.cores) {
        positions.add(selector_number(core));
    }
    return positions;
}

std::string as_table(std::span<const Rank> ranks) {
    const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
    std::vector<Row> rows{{"rank", "cores", "cpus", "threads", "numa", "gpus", "nics"}};
    for (const Rank& rank : ranks) {
        rows.push_back({std::to_string(rank.rank), core_positions(rank).to_string(), rank.cpus.to_string(),
                        std::to_string(rank.threads), or_dash(rank.numa_nodes.to_string()),
                        or_dash(listed(rank.gpus, both_names, ", ")), or_dash(listed(rank.nics, both_names, ", "))});
    }
    return aligned(rows);
}

std::string as_json(const Job& job, std::span<const Rank> ranks, Diagnostics& notes) {
    JsonWriter json;
    json.begin_object().key("ranks").begin_array();
    for (const Rank& rank : ranks) {
        json.begin_object().field("rank", rank.rank).field("cpus", rank.cpus.to_string());
        json.array_field("numa_nodes", rank.numa_nodes);
        json.array_field("gpus", mapped(rank.gpus, &Object::selector));
        json.array_field("nics", mapped(rank.nics, &Object::selector));
        json.array_field("gpu_names", mapped(rank.gpus, name_of)).array_field("nic_names", mapped(rank.nics, name_of));
        json.field("cores", core_positions(rank).to_string()).field("threads", rank.threads).key("env").begin_object();
        for (const Variable& variable : environment_of(rank, job, notes)) {
            json.field(variable.name, variable.value);
        }
        json.end_object().end_object();
    }
    return json.end_array().end_object().finish();
}

std::string as_srun(const Topology& topology, std::span<const Rank> ranks) {
    std::string line = "--cpu-bind=mask_cpu:" + listed(ranks, [](const Rank& rank) { return taskset_mask(rank.cpus); });
    if (topology.all(Kind::numa).size() > 1 &&
        std::ranges::none_of(ranks, [](const Rank& rank) { return rank.numa_nodes.empty(); })) {
        line += " --mem-bind=mask_mem:" + listed(ranks, [](const Rank& rank) { return taskset_mask(rank.numa_nodes); });
    }
    return line + '\n';
}

std::string as_rankfile(const Topology& topology, std::span<const Rank> ranks, std::string_view host,
                        Diagnostics& notes) {
    host = host.empty() ? topology.machine().get(attr::host_name).value_or("localhost") : host;
    if (host.empty() || !is_plain_word(host)) {
        refuse(fmt::format("{} is not a host name; give one with --host", in_quotes(host)));
    }
    const CoreNumbers numbers(topology, allowed_cpus(topology));
    std::string out;
    for (const Rank& rank : ranks) {
        out += fmt::format("rank {}={} slot={}\n", rank.rank, host, numbers.of(rank.cpus).to_string());
        if (!numbers.fills_cores(rank.cpus)) {
            note_once(notes, "a rankfile names whole cores, so the ranks get more hardware threads than planned");
        }
    }
    return out;
}

std::string as_hydra(std::span<const Rank> ranks) {
    const auto cpus_of = [](const Rank& rank) { return fmt::format("{}", fmt::join(rank.cpus, "+")); };
    return fmt::format("-bind-to user:{}\n", listed(ranks, cpus_of));
}

std::string as_environment(const Job& job, std::span<const Rank> ranks, Diagnostics& notes) {
    const auto assignment = [](const Variable& variable) { return variable.name + '=' + shell_word(variable.value); };
    std::string out;
    for (const Rank& rank : ranks) {
        out +=
            fmt::format("TOPOFILE_RANK={} {}\n", rank.rank, listed(environment_of(rank, job, notes), assignment, " "));
    }
    return out;
}

void note_compromises(std::span<const Rank> ranks, Diagnostics& notes) {
    std::map<std::uint32_t, std::size_t> users;
    CpuSet bound;
    CpuSet cores;
    for (const Rank& rank : ranks) {
        if (bound.intersects(rank.cpus) && !cores.intersects(core_positions(rank))) {
            note_once(notes, "ranks that are bound to the same object may run on each other's cores");
        }
        bound |= rank.cpus;
        cores |= core_positions(rank);
        for (const Object gpu : rank.gpus) {
            ++users[gpu.index()];
        }
    }
    const auto [least, most] = std::ranges::minmax_element(users, {}, [](const auto& entry) { return entry.second; });
    if (!users.empty() && most->second > least->second + 1) {
        note_once(notes, fmt::format("to keep ranks near their GPUs, a GPU has from {} to {} ranks", least->second,
                                     most->second));
    }
}

}  // namespace

std::string abi2::format_plan(const Topology& topology, std::span<const Rank> ranks, const PlanOptions& options,
                              Diagnostics& notes) {
    const auto job = job_of(topology, ranks.empty() ? Rank{} : ranks.front());
    for (const Diagnostic& note : job->notes) {
        note_once(notes, note.message);
    }
    note_compromises(ranks, notes);
    switch (options.format) {
        case PlanFormat::table:
            break;
        case PlanFormat::json:
            return as_json(*job, ranks, notes);
        case PlanFormat::srun:
            return as_srun(topology, ranks);
        case PlanFormat::rankfile:
            return as_rankfile(topology, ranks, options.host, notes);
        case PlanFormat::hydra:
            return as_hydra(ranks);
        case PlanFormat::env:
            return as_environment(*job, ranks, notes);
    }
    return as_table(ranks);
}

}  // namespace topofile
