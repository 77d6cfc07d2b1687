#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <topofile/diagnostics.hpp>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile {

enum class GpuRuntime : std::uint8_t { cuda, rocm, level_zero };

/// `CUDA_VISIBLE_DEVICES` or its like.
[[nodiscard]] const char* visibility_variable(GpuRuntime runtime);

/// How the runtimes name a machine's GPUs. Their numbers need not follow the PCI addresses.
class GpuNames {
public:
    struct Name {
        GpuRuntime runtime = GpuRuntime::cuda;
        /// Outside any device cgroup. Level Zero's is a card's, or `card.stack`.
        std::string number;
        /// The input does not record the number.
        bool assumed = false;
        /// Empty unless it has one to itself.
        std::string uuid;
    };

    explicit GpuNames(const Topology& topology);

    /// For a GPU or a partition; null if no runtime that we know drives it.
    [[nodiscard]] const Name* find(Object gpu) const;
    /// What each runtime's whole numbers count, in its order: AMD's partitions, and otherwise cards.
    [[nodiscard]] const std::map<GpuRuntime, std::vector<Object>>& counted() const { return counted_; }
    /// The GPUs and partitions that jobs can use, in PCI order.
    [[nodiscard]] const std::vector<Object>& for_jobs() const { return for_jobs_; }
    /// What has a line in our `gres.conf`, in the order of Slurm's numbers.
    [[nodiscard]] std::vector<Object> for_slurm() const;
    /// Warns of the GPUs that their runtime does not offer, though it offers others.
    void note_driverless(Diagnostics& notes) const;

private:
    void name_all(GpuRuntime runtime, const std::vector<Object>& functions);

    /// By `Object::index`.
    std::map<std::uint32_t, Name> names_;
    std::map<GpuRuntime, std::vector<Object>> counted_;
    std::vector<Object> for_jobs_;
    std::vector<Object> driverless_;
};

/// The numbers of a GPU's `/dev/dri/renderD` files, rising.
[[nodiscard]] std::vector<std::uint64_t> render_minors(Object function);

}  // namespace topofile
