#include <fmt/format.h>
#include <topofile/diagnostics.hpp>
#include <topofile/distance.hpp>
#include <topofile/launch.hpp>

#include "base/lists.hpp"
#include "c_api/boundary.hpp"
#include "model/attributes.hpp"

using namespace topofile;
using namespace topofile::c_api;

namespace {

static_assert(static_cast<int>(PathClass::sys) == TOPOFILE_PATH_SYS);

Distance path_between(const topofile_topology* topology, const char* from, const char* to) {
    const Object start = object_of(topology, from);
    return distance(topology_of(topology), start, object_of(topology, to));
}

Neighbor sort_in(const char* word) {
    return choice_of<Neighbor>(
        word, "the sort",
        {{"nic", Neighbor::nic}, {"gpu", Neighbor::gpu}, {"numa", Neighbor::numa}, {"drive", Neighbor::drive}});
}

std::vector<Distance> ranking_for(const topofile_topology* topology, const char* from, const char* sort) {
    const Neighbor wanted = sort_in(sort);
    return nearest(topology_of(topology), object_of(topology, from), wanted);
}

[[noreturn]] void refuse_none(const char* sort) {
    throw Error(ErrorCode::bad_request, fmt::format("there is no {} to choose", sort));
}

}  // namespace

int topofile_distance(const topofile_topology* topology, const char* from, const char* to,
                      topofile_distance_info* result, topofile_error** error) {
    return guarded(error, [&] {
        const Distance path = path_between(topology, from, to);
        *required(result, "the result") = {.path = static_cast<topofile_path>(path.path),
                                           .hops = static_cast<uint32_t>(path.hops.size()),
                                           .latency_ns = path.latency_ns,
                                           .bandwidth_bytes_per_s = path.bytes_per_s.value_or(-1)};
        return 0;
    });
}

char* topofile_distance_text(const topofile_topology* topology, const char* from, const char* to,
                             topofile_error** error) {
    return guarded(error,
                   [&] { return hand_over(format_distance(path_between(topology, from, to), {.explain = true})); });
}

const char* topofile_path_name(topofile_path path) {
    const bool known = static_cast<unsigned>(path) <= TOPOFILE_PATH_SYS;
    return known ? to_string(static_cast<PathClass>(path)).data() : nullptr;
}

char* topofile_nearest(const topofile_topology* topology, const char* from, const char* sort, topofile_error** error) {
    return guarded(error, [&] {
        const std::vector<Distance> ranking = ranking_for(topology, from, sort);
        if (ranking.empty() || ranking.front().to.get(attr::memory) == 0U) {
            refuse_none(sort);
        }
        return hand_over(handle_of(ranking.front().to));
    });
}

char** topofile_neighbors(const topofile_topology* topology, const char* from, const char* sort,
                          topofile_error** error) {
    return guarded(error, [&] { return selectors_of(mapped(ranking_for(topology, from, sort), &Distance::to)); });
}

char* topofile_nearest_to_cpus(const topofile_topology* topology, const char* cpus, const char* sort, uint32_t turn,
                               topofile_error** error) {
    return guarded(error, [&] {
        const CpuSet bound = cpus ? set_in(cpus, "the CPUs") : bound_cpus();
        const std::optional<Object> chosen = nearest_to_cpus(topology_of(topology), bound, sort_in(sort), turn);
        if (!chosen) {
            refuse_none(sort);
        }
        return hand_over(handle_of(*chosen));
    });
}

char* topofile_matrix_text(const topofile_topology* topology, topofile_error** error) {
    return guarded(error, [&] { return hand_over(format_matrix(topology_of(topology))); });
}
