#include <deque>
#include <memory>
#include <topofile/launch.hpp>
#include <topofile/placement.hpp>

#include "c_api/boundary.hpp"

using namespace topofile;
using namespace topofile::c_api;

struct topofile_plan {
    /// It keeps the objects of `ranks` alive.
    Topology topology;
    std::vector<Rank> ranks;
    std::vector<topofile_rank> views;
    /// What the views point at. A deque leaves its items where they are as it grows.
    std::deque<std::vector<uint32_t>> numbers;
    std::deque<std::string> texts;
    std::deque<std::vector<const char*>> lists;
};

namespace {

template <class Items, class Text>
const char* const* keep_texts(topofile_plan& plan, const Items& items, Text text) {
    std::vector<const char*>& list = plan.lists.emplace_back();
    for (const auto& item : items) {
        list.push_back(plan.texts.emplace_back(text(item)).c_str());
    }
    return list.data();
}

topofile_rank view_of(topofile_plan& plan, const Rank& rank) {
    Diagnostics notes;
    const std::vector<Variable> variables = rank_environment(plan.topology, rank, notes);
    return {.threads = rank.threads,
            .cpu_count = static_cast<uint32_t>(rank.cpus.size()),
            .numa_node_count = static_cast<uint32_t>(rank.numa_nodes.size()),
            .gpu_count = static_cast<uint32_t>(rank.gpus.size()),
            .nic_count = static_cast<uint32_t>(rank.nics.size()),
            .variable_count = static_cast<uint32_t>(variables.size()),
            .cpus = plan.numbers.emplace_back(rank.cpus.begin(), rank.cpus.end()).data(),
            .numa_nodes = plan.numbers.emplace_back(rank.numa_nodes.begin(), rank.numa_nodes.end()).data(),
            .gpus = keep_texts(plan, rank.gpus, handle_of),
            .nics = keep_texts(plan, rank.nics, handle_of),
            .variables = keep_texts(plan, variables, [](const Variable& one) { return one.name + '=' + one.value; })};
}

std::optional<CpuLevel> level_of(const char* word, std::string_view name) {
    if (!word) {
        return std::nullopt;
    }
    return choice_of<CpuLevel>(word, name,
                               {{"numa", CpuLevel::numa},
                                {"package", CpuLevel::package},
                                {"l3", CpuLevel::l3},
                                {"core", CpuLevel::core},
                                {"thread", CpuLevel::thread}});
}

PlaceOptions translated(uint32_t ranks, const topofile_place_options& given) {
    const auto unless_zero = [](uint32_t count) { return count == 0 ? std::nullopt : std::optional(count); };
    return {.ranks = ranks,
            .threads = unless_zero(given.threads),
            .smt = unless_zero(given.smt),
            .core_kind = given.core_kind ? given.core_kind : "",
            .gpus_per_rank = given.gpus_per_rank < 0 ? 0 : unless_zero(static_cast<uint32_t>(given.gpus_per_rank)),
            .map_by = level_of(given.map_by, "map_by"),
            .bind_to = level_of(given.bind_to, "bind_to").value_or(CpuLevel::core),
            .restrict_to = given.restrict_to ? given.restrict_to : "",
            .reserve = given.reserve ? given.reserve : "",
            .oversubscribe = given.oversubscribe != 0};
}

/// The texts that are no PlanFormat.
enum class OtherText : std::uint8_t { gres, warnings };

std::string text_of(const topofile_plan& plan, const char* format) {
    using enum PlanFormat;
    using Text = std::variant<PlanFormat, OtherText>;
    const Text chosen = choice_of<Text>(format, "the format",
                                        {{"table", table},
                                         {"json", json},
                                         {"srun", srun},
                                         {"rankfile", rankfile},
                                         {"hydra", hydra},
                                         {"env", env},
                                         {"gres", OtherText::gres},
                                         {"warnings", OtherText::warnings}});
    const bool gres = chosen == Text(OtherText::gres);
    // The variables raise all the notes that hold for the plan itself.
    const PlanFormat layout = std::holds_alternative<PlanFormat>(chosen) ? std::get<PlanFormat>(chosen) : env;
    Diagnostics notes;
    const std::string text =
        gres ? format_gres(plan.topology, notes) : format_plan(plan.topology, plan.ranks, {.format = layout}, notes);
    if (chosen == Text(OtherText::warnings)) {
        return lines_of(notes);
    }
    // These two have notes of their own, and take comments.
    return gres || layout == rankfile ? text + lines_of(notes, "# warning: ") : text;
}

/// An empty set leaves that binding as it is, and a failure leaves both.
void bind_both(const CpuSet& cpus, const CpuSet& numa_nodes) {
    const CpuSet before = bound_cpus();
    try {
        if (!cpus.empty()) {
            bind_cpus(cpus);
        }
        if (!numa_nodes.empty()) {
            bind_memory(numa_nodes);
        }
    } catch (const Error&) {
        bind_cpus(before);
        throw;
    }
}

}  // namespace

topofile_plan* topofile_place(const topofile_topology* topology, uint32_t ranks, const topofile_place_options* options,
                              topofile_error** error) {
    return guarded(error, [&] {
        auto plan = std::make_unique<topofile_plan>(topofile_plan{.topology = topology_of(topology)});
        plan->ranks = place(plan->topology, translated(ranks, options ? *options : topofile_place_options{}));
        for (const Rank& rank : plan->ranks) {
            plan->views.push_back(view_of(*plan, rank));
        }
        return plan.release();
    });
}

const topofile_rank* topofile_plan_rank(const topofile_plan* plan, uint32_t rank) {
    return plan && rank < plan->views.size() ? &plan->views[rank] : nullptr;
}

char* topofile_plan_text(const topofile_plan* plan, const char* format, topofile_error** error) {
    return guarded(error, [&] { return hand_over(text_of(*required(plan, "the plan"), format)); });
}

void topofile_plan_free(topofile_plan* plan) { delete plan; }

int topofile_bind(const char* cpus, const char* numa_nodes, topofile_error** error) {
    return guarded(error, [&] {
        const CpuSet cpu_set = set_in(cpus ? cpus : "", "the CPUs");
        bind_both(cpu_set, set_in(numa_nodes ? numa_nodes : "", "the NUMA nodes"));
        return 0;
    });
}

int topofile_plan_bind(const topofile_plan* plan, uint32_t rank, topofile_error** error) {
    return guarded(error, [&] {
        if (rank >= required(plan, "the plan")->ranks.size()) {
            throw Error(ErrorCode::bad_request, "the plan has no rank " + std::to_string(rank));
        }
        bind_both(plan->ranks[rank].cpus, plan->ranks[rank].numa_nodes);
        return 0;
    });
}
