#include <array>
#include <cerrno>
#include <climits>
#include <fmt/format.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <system_error>
#include <topofile/diagnostics.hpp>
#include <topofile/launch.hpp>
#include <unistd.h>

#include "base/text.hpp"
#include "locality/place/grants.hpp"
#include "locality/refuse.hpp"

namespace topofile {
namespace {

struct Launcher {
    const char* rank = nullptr;
    const char* ranks = nullptr;
};

/// A launcher's processes inherit the variables of the one that started it, so the innermost come first.
constexpr std::array<Launcher, 6> launchers{{
    {.rank = "LOCAL_RANK", .ranks = "LOCAL_WORLD_SIZE"},  // torchrun
    {.rank = "OMPI_COMM_WORLD_LOCAL_RANK", .ranks = "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {.rank = "MPI_LOCALRANKID", .ranks = "MPI_LOCALNRANKS"},  // Hydra, of MPICH and Intel MPI
    {.rank = "MV2_COMM_WORLD_LOCAL_RANK", .ranks = "MV2_COMM_WORLD_LOCAL_SIZE"},
    {.rank = "PALS_LOCAL_RANKID", .ranks = "PALS_LOCAL_SIZE"},
    {.rank = "SLURM_LOCALID"},
}};

std::string_view variable(const char* name) { return locality::inherited(name).value_or(""); }

std::uint32_t number_in(const char* name, std::string_view text) {
    const auto number = parse_unsigned(text);
    if (!number || *number > UINT32_MAX) {
        throw Error(ErrorCode::bad_value, fmt::format("{}: expected a whole number, found {}", name, in_quotes(text)));
    }
    return static_cast<std::uint32_t>(*number);
}

std::optional<std::uint32_t> number_from(const char* name) {
    return variable(name).empty() ? std::nullopt : std::optional(number_in(name, variable(name)));
}

/// Slurm gives the counts of all nodes: `4(x2),3` is two nodes with four tasks and one with three.
std::optional<std::uint32_t> slurm_tasks_here() {
    const char* const name =
        variable("SLURM_STEP_TASKS_PER_NODE").empty() ? "SLURM_TASKS_PER_NODE" : "SLURM_STEP_TASKS_PER_NODE";
    if (variable(name).empty()) {
        const auto nodes = number_from("SLURM_NNODES");
        return nodes.value_or(1) == 1 ? number_from("SLURM_NTASKS") : number_from("SLURM_NTASKS_PER_NODE");
    }
    std::uint32_t node = number_from("SLURM_NODEID").value_or(0);
    for (const std::string_view run : split(variable(name), ',')) {
        const std::size_t times = run.ends_with(')') ? run.find("(x") : std::string_view::npos;
        const std::uint32_t nodes =
            times == std::string_view::npos ? 1 : number_in(name, run.substr(times + 2, run.size() - times - 3));
        if (node < nodes) {
            return number_in(name, run.substr(0, times));
        }
        node -= nodes;
    }
    throw Error(ErrorCode::bad_value, fmt::format("{} has no count for this SLURM_NODEID", name));
}

/// The bits of a set, as the kernel takes them.
class KernelMask {
public:
    explicit KernelMask(const CpuSet& members) : words_(CpuSet::highest / word_bits + 1) {
        for (const std::uint32_t member : members) {
            words_.at(member / word_bits) |= 1UL << (member % word_bits);
        }
    }
    [[nodiscard]] unsigned long* data() { return words_.data(); }
    [[nodiscard]] cpu_set_t* as_cpus() { return reinterpret_cast<cpu_set_t*>(words_.data()); }
    [[nodiscard]] std::size_t bytes() const { return words_.size() * sizeof(unsigned long); }
    [[nodiscard]] CpuSet members() const {
        CpuSet members;
        for (std::uint32_t member = 0; member <= CpuSet::highest; ++member) {
            if ((words_[member / word_bits] >> (member % word_bits) & 1) != 0) {
                members.add(member);
            }
        }
        return members;
    }

private:
    static constexpr std::size_t word_bits = sizeof(unsigned long) * CHAR_BIT;
    std::vector<unsigned long> words_;
};

}  // namespace

std::optional<LocalRank> local_rank() {
    std::optional<LocalRank> found;
    for (const Launcher& launcher : launchers) {
        // Job scripts often copy the launcher's rank to LOCAL_RANK, but not its count.
        if (const auto rank = number_from(launcher.rank); rank && (!found || found->rank == *rank)) {
            found =
                LocalRank{.rank = *rank, .ranks = launcher.ranks ? number_from(launcher.ranks) : slurm_tasks_here()};
            if (found->ranks) {
                break;
            }
        }
    }
    return found;
}

CpuSet bound_cpus() {
    KernelMask mask{CpuSet()};
    if (sched_getaffinity(0, mask.bytes(), mask.as_cpus()) != 0) {
        locality::refuse("cannot read this thread's CPUs: " + std::generic_category().message(errno));
    }
    return mask.members();
}

void bind_cpus(const CpuSet& cpus) {
    KernelMask wanted(cpus);

    // The kernel silently drops the CPUs that the cgroup forbids, as long as one is left.
    if (sched_setaffinity(0, wanted.bytes(), wanted.as_cpus()) != 0 || bound_cpus() != cpus) {
        locality::refuse(fmt::format(
            "cannot bind to CPUs {}: some are missing, offline or outside this process's cgroup", cpus.to_string()));
    }
}

void bind_memory(const CpuSet& numa_nodes) {
    KernelMask nodes(numa_nodes);
    // The kernel reads one bit fewer than it is told.
    const unsigned long bits = numa_nodes.empty() ? 0 : numa_nodes.last() + 2;
    if (syscall(SYS_set_mempolicy, MPOL_BIND, nodes.data(), bits) != 0) {
        const std::string why = std::generic_category().message(errno);
        locality::refuse(fmt::format("cannot bind memory to NUMA nodes {}: {}", numa_nodes.to_string(), why));
    }
}

}  // namespace topofile
