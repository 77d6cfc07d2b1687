#pragma once
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "capture/reports/reports.hpp"
#include "model/builder.hpp"

/// Puts what nvidia-smi says, for which sysfs has no files, into a topology.
namespace topofile::reports {

inline constexpr PciAddress last_address{.domain = UINT32_MAX, .bus = 0xff, .device = 0x1f, .function = 7};

/// What the topology knows before.
struct Ground {
    /// It holds every function up to this one.
    std::optional<PciAddress> complete_to;
    bool has_tree = false;
    /// It may lack NUMA nodes and their CPUs, and takes those of the matrix.
    bool takes_affinity = false;
    bool takes_counters = true;
};

/// Empty where it is unknown.
[[nodiscard]] inline std::string_view text_of(const GpuValues& values, GpuField field) {
    const auto found = values.find(field);
    return found != values.end() ? std::string_view(found->second) : std::string_view();
}

/// nvidia-smi neither lists nor numbers such a GPU.
[[nodiscard]] inline bool is_excluded(ObjectBuilder gpu) {
    return gpu.find(attr::gpu_state) != nullptr && *gpu.find(attr::gpu_state) == "excluded";
}

void add_counters(ObjectBuilder gpu, const GpuValues& values);

/// Throws Error if the reports are plainly of another machine.
void add_nvidia(const NvidiaReports& nvidia, Builder& builder, const Ground& ground, Diagnostics& warnings);

/// The objects of a builder that nvidia-smi speaks of, and the making of those that it lacks.
class GpuSite {
public:
    explicit GpuSite(Builder& builder);

    [[nodiscard]] ObjectBuilder machine() const { return builder_.machine(); }
    [[nodiscard]] std::optional<ObjectBuilder> function(PciAddress address) const {
        return value_at(functions_, address);
    }
    /// Those that the nvidia driver may have, in the order in which nvidia-smi numbers them.
    [[nodiscard]] std::vector<ObjectBuilder> gpus() const;
    /// The functions of a card, as far as they are known.
    [[nodiscard]] std::vector<ObjectBuilder> card_of(ObjectBuilder function) const;
    [[nodiscard]] std::optional<ObjectBuilder> nic_named(std::string_view name) const;
    [[nodiscard]] bool has_nics() const { return has_nics_; }
    [[nodiscard]] bool has_nvlinks() const { return has_nvlinks_; }
    [[nodiscard]] bool has_view(ObjectBuilder gpu) const { return viewed_.contains(gpu.index()); }
    [[nodiscard]] bool is_unread(ObjectBuilder gpu, const std::string& topic) const {
        return unread_.contains({gpu.index(), topic});
    }
    [[nodiscard]] std::map<std::uint64_t, ObjectBuilder>& nodes() { return nodes_; }

    /// Under an invented host bridge, unless the one of its bus is known.
    ObjectBuilder add_function(PciAddress address);
    ObjectBuilder add_gpu(PciAddress address);
    /// Gives it an RDMA device of that name, unless there is one.
    void name_nic(ObjectBuilder nic, const std::string& name);
    /// Without a reason, it takes the mark away.
    void set_unread(ObjectBuilder gpu, std::string_view topic, std::optional<std::string_view> reason);

private:
    Builder& builder_;
    std::map<PciAddress, ObjectBuilder> functions_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, ObjectBuilder> host_bridges_;
    std::map<std::uint64_t, ObjectBuilder> nodes_;
    std::map<std::string, ObjectBuilder> nics_;
    std::map<std::pair<std::uint32_t, std::string>, ObjectBuilder> unread_;
    std::set<std::uint32_t> viewed_;
    bool has_nics_ = false;
    bool has_nvlinks_ = false;
};

/// The GPUs by nvidia-smi's numbers; unset where it is not known which one a number means.
using GpusByNumber = std::vector<std::optional<ObjectBuilder>>;

void add_nvlinks(const NvidiaReports& nvidia, const GpusByNumber& gpus, GpuSite& site);
/// Gives the GPUs and NICs a tree with the matrix's distances, if they have none, and their NUMA nodes.
void add_matrix_tree(const GpuMatrix& matrix, const GpusByNumber& gpus, const Ground& ground, GpuSite& site,
                     Diagnostics& warnings);

/// Removes the invented bridges that have nothing real below them.
void remove_idle_inventions(Builder& builder);

template <class T, class U>
void set_if_unknown(ObjectBuilder object, Key<T> key, const U& value) {
    if (object.find(key) == nullptr) {
        object.set(key, value);
    }
}

}  // namespace topofile::reports
