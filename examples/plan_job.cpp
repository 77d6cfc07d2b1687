// Places one rank for each GPU, or one for each package where there are no GPUs. Usage: plan_job [INPUT]
#include <algorithm>
#include <iostream>
#include <topofile/annotation.hpp>
#include <topofile/distance.hpp>
#include <topofile/io.hpp>
#include <topofile/placement.hpp>

int main(int argc, char** argv) try {
    topofile::Diagnostics warnings;
    const topofile::Topology topology = topofile::load(argc > 1 ? argv[1] : "live", warnings);
    for (const topofile::Diagnostic& warning : warnings) {
        std::cerr << to_string(warning) << '\n';
    }

    const auto leaders = topology.gpus().empty() ? topology.all(topofile::Kind::package) : topology.gpus();
    topofile::PlaceOptions options;
    options.ranks = std::max(static_cast<std::uint32_t>(leaders.size()), 1U);

    for (const topofile::Rank& rank : place(topology, options)) {
        std::cout << "rank " << rank.rank << ": CPUs " << rank.cpus.to_string();
        if (!rank.gpus.empty() && !rank.nics.empty()) {
            const topofile::Distance path = distance(topology, rank.gpus.front(), rank.nics.front());
            std::cout << ", GPU " << name_of(path.from) << ", NIC " << name_of(path.to) << " (" << to_string(path.path)
                      << ')';
        }
        std::cout << '\n';
    }
} catch (const std::exception& error) {
    std::cerr << "plan_job: " << error.what() << '\n';
    return 2;
}
