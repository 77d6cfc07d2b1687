// Finds the function that each of nvidia-smi's GPUs is, and describes it.
#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "capture/reports/nvidia.hpp"
#include "capture/reports/paste.hpp"
#include "model/devices.hpp"
#include "model/sources.hpp"

namespace topofile::reports {
namespace {

std::optional<double> speed_of_generation(std::string_view generation) {
    return parse_unsigned(generation) ? parse_in_unit(fmt::format("Gen{}", generation), "GT/s") : std::nullopt;
}

std::optional<std::uint64_t> lanes_in(std::string_view width) {
    const auto lanes = number_within(width, "", "x");
    return lanes > 0U && lanes <= 32U ? lanes : std::nullopt;
}

/// nvidia-smi prints the device's id before the vendor's. A vGPU may have zeros.
void set_ids(ObjectBuilder gpu, std::string_view text, Key<std::uint64_t> vendor, Key<std::uint64_t> device) {
    if (const auto ids = parse_hex(text); ids > 0xffffU && ids <= UINT32_MAX) {
        set_if_unknown(gpu, vendor, *ids & 0xffff);
        set_if_unknown(gpu, device, *ids >> 16);
    }
}

void check_same_gpu(ObjectBuilder gpu, const GpuValues& values, const Location& where) {
    const std::string address = gpu.find(attr::address)->to_string();
    const std::uint64_t* const vendor = gpu.find(attr::pci_vendor);
    const std::uint64_t* const device = gpu.find(attr::pci_device);
    const auto ids = parse_hex(text_of(values, GpuField::ids));
    if ((vendor != nullptr && *vendor != nvidia_vendor) ||
        (device != nullptr && ids > 0xffffU && *ids >> 16 != *device)) {
        refuse_other_machine(where, fmt::format("the device at {} is not this GPU", address));
    }
    const std::string* const uuid = gpu.find(attr::uuid);
    if (uuid != nullptr && values.contains(GpuField::uuid) && *uuid != values.at(GpuField::uuid)) {
        refuse_other_machine(where, fmt::format("the GPU at {} has another UUID", address));
    }
}

bool has_link(ObjectBuilder gpu) {
    return gpu.find(attr::link_width) != nullptr || gpu.find(attr::link_bandwidth) != nullptr;
}

void describe_gpu(ObjectBuilder gpu, const GpuValues& values, const Location& where) {
    check_same_gpu(gpu, values, where);
    const auto text = [&](GpuField field) { return text_of(values, field); };
    set_if_unknown(gpu, attr::model, value_at(values, GpuField::model));
    set_if_unknown(gpu, attr::uuid, value_at(values, GpuField::uuid));
    set_if_unknown(gpu, attr::firmware, value_at(values, GpuField::firmware));
    set_if_unknown(gpu, attr::part_number, value_at(values, GpuField::part_number));
    if (const auto bar = parse_bytes(text(GpuField::bar)); bar > 0U) {
        set_if_unknown(gpu, attr::bar_sizes, std::vector{*bar});
    }
    if (values.contains(GpuField::lost)) {
        gpu.set(attr::unreachable, true);
    } else if (gpu.find(attr::gpu_state) != nullptr) {
        // nvidia-smi has had the driver start it.
        gpu.set(attr::gpu_state, "started");
    }
    // The one on the board's label, which says more to whoever pulls it than that of configuration space.
    gpu.set(attr::serial, value_at(values, GpuField::serial));
    set_if_unknown(gpu, attr::gpu_memory, parse_bytes(text(GpuField::memory)));
    set_if_unknown(gpu, attr::device_minor, parse_unsigned(text(GpuField::minor)));
    set_ids(gpu, text(GpuField::ids), attr::pci_vendor, attr::pci_device);
    set_ids(gpu, text(GpuField::subsystem_ids), attr::pci_subvendor, attr::pci_subdevice);
    if (values.contains(GpuField::mig_mode)) {
        gpu.set(attr::mig, text(GpuField::mig_mode) == "Enabled");
    }
    if (!has_link(gpu)) {
        gpu.set(attr::link_speed, speed_of_generation(text(GpuField::generation)));
        gpu.set(attr::link_width, lanes_in(text(GpuField::width)));
        set_if_unknown(gpu, attr::max_link_speed, speed_of_generation(text(GpuField::max_generation)));
        set_if_unknown(gpu, attr::max_link_width, lanes_in(text(GpuField::max_width)));
    }
}

class GpuJoiner {
public:
    GpuJoiner(const NvidiaReports& nvidia, Builder& builder, const Ground& ground, Diagnostics& warnings)
        : nvidia_(nvidia), site_(builder), ground_(ground), warnings_(warnings) {}

    void add_all() {
        const bool had_gpus = !site_.gpus().empty();
        for (const auto& [address, gpu] : nvidia_.queried) {
            add_queried(address, gpu);
        }
        for (const auto& [address, where] : nvidia_.lost) {
            const ObjectBuilder gpu = gpu_at(address, where);
            gpu.set(attr::unreachable, true);
            site_.set_unread(gpu, "nvidia_smi", "the GPU is lost");
        }
        const GpusByNumber gpus = find_numbered(had_gpus);
        for (std::size_t number = 0; number < gpus.size(); ++number) {
            if (gpus[number]) {
                add_numbered(*gpus[number], number);
            }
        }
        add_views();
        if (nvidia_.matrix) {
            add_matrix_tree(*nvidia_.matrix, gpus, ground_, site_, warnings_);
        }
        add_nvlinks(nvidia_, gpus, site_);
    }

private:
    ObjectBuilder gpu_at(PciAddress address, const Location& where) {
        if (const auto known = site_.function(address)) {
            return *known;
        }
        if (address <= ground_.complete_to) {
            refuse_other_machine(where,
                                 fmt::format("there is no PCI function at {}, where this GPU is", address.to_string()));
        }
        return site_.add_gpu(address);
    }

    void add_queried(PciAddress address, const QueriedGpu& queried) {
        const bool is_new = !site_.function(address);
        const ObjectBuilder gpu = gpu_at(address, queried.where);
        if (const auto subclass = parse_hex(text_of(queried.values, GpuField::subclass));
            is_new && subclass && *subclass <= 0xff) {
            gpu.set(attr::pci_class, 0x0300 | *subclass);
        }
        if (ground_.takes_counters) {
            add_counters(gpu, queried.values);
        }
        // The state says nothing of a link that was read at another moment.
        if (ground_.takes_counters && !has_link(gpu)) {
            gpu.set(attr::performance_state, number_within(text_of(queried.values, GpuField::performance_state), "P"));
        }
        describe_gpu(gpu, queried.values, queried.where);
        seen_[address].queried = &queried;
    }

    void add_numbered(ObjectBuilder gpu, std::size_t number) {
        Seen& seen = seen_[*gpu.find(attr::address)];
        if (const auto numbered = nvidia_.numbered.find(number); numbered != nvidia_.numbered.end()) {
            describe_gpu(gpu, numbered->second.values, numbered->second.where);
            seen.numbered = &numbered->second;
        }
    }

    /// nvidia-smi numbers the GPUs that it sees by their addresses, so the numbers hold only for the same set.
    GpusByNumber find_numbered(bool had_gpus) {
        const std::size_t listed = nvidia_.numbered.empty() ? 0 : nvidia_.numbered.rbegin()->first + 1;
        const std::size_t count =
            nvidia_.matrix
                ? nvidia_.matrix->gpus
                : std::max<std::size_t>(
                      listed, listed > 0 ? std::min<std::uint64_t>(nvidia_.attached.value_or(0), UINT8_MAX) : 0);
        if (count == 0) {
            return {};
        }
        const Location& where = nvidia_.matrix ? nvidia_.matrix->where : nvidia_.numbered.rbegin()->second.where;
        const std::vector<ObjectBuilder> known = site_.gpus();
        const bool lists_all = ground_.complete_to == last_address || (ground_.complete_to && known.empty());
        if (listed > count || (nvidia_.attached && nvidia_.attached != count) || (lists_all && count > known.size())) {
            refuse_other_machine(where,
                                 fmt::format("this report has {}, but another has {}", count_of(count, "NVIDIA GPU"),
                                             listed > count ? listed : nvidia_.attached.value_or(known.size())));
        }
        GpusByNumber gpus(count);
        // What is left of a query that was cut off is its first GPUs.
        if (nvidia_.attached) {
            std::ranges::transform(nvidia_.queried, gpus.begin(),
                                   [&](const auto& entry) { return site_.function(entry.first); });
        }
        if (known.size() == count && nvidia_.queried.size() < count) {
            gpus.assign(known.begin(), known.end());
        }
        find_by_uuid(known, gpus);
        const bool may_invent = !had_gpus && !ground_.complete_to && (known.empty() || nvidia_.attached);
        for (std::size_t number = 0; number < count; ++number) {
            if (gpus[number] || (!nvidia_.matrix && !nvidia_.numbered.contains(number))) {
                continue;
            }
            if (!may_invent) {
                warnings_.push_back(
                    {.where = where,
                     .message = fmt::format(
                         "cannot tell which of the machine's {} is GPU {}; add the output of `nvidia-smi -q`",
                         count_of(known.size(), "NVIDIA GPU"), number)});
                continue;
            }
            gpus[number] = site_.add_gpu({.domain = domain_of_unplaced_gpus, .bus = static_cast<std::uint8_t>(number)});
        }
        return gpus;
    }

    void find_by_uuid(const std::vector<ObjectBuilder>& known, GpusByNumber& gpus) const {
        std::multimap<std::string_view, ObjectBuilder> by_uuid;
        for (const ObjectBuilder gpu : known) {
            if (const std::string* const uuid = gpu.find(attr::uuid)) {
                by_uuid.emplace(*uuid, gpu);
            }
        }
        for (const auto& [number, numbered] : nvidia_.numbered) {
            const std::string_view uuid = text_of(numbered.values, GpuField::uuid);
            if (by_uuid.count(uuid) == 1) {
                std::ranges::replace(gpus, std::optional(by_uuid.find(uuid)->second), std::optional<ObjectBuilder>());
                gpus[number] = by_uuid.find(uuid)->second;
            } else if (!uuid.empty() && !by_uuid.contains(uuid) && ground_.complete_to && !known.empty() &&
                       by_uuid.size() == known.size()) {
                refuse_other_machine(numbered.where, "no GPU has this UUID");
            }
        }
    }

    /// NVML's view of each GPU, or of its MIG instances, by the number that it has outside any cgroup.
    void add_views() {
        std::size_t number = 0;
        for (const ObjectBuilder gpu : site_.gpus()) {
            const std::string name = fmt::format("nvml{}", number++);
            const auto seen = value_at(seen_, *gpu.find(attr::address));
            if (!seen) {
                note_unlisted(gpu);
                continue;
            }
            set_if_unknown(gpu, attr::driver, "nvidia");
            set_if_unknown(gpu, attr::driver_version, nvidia_.driver_version);
            site_.set_unread(
                gpu, "nvidia_smi",
                nvidia_.lost.contains(*gpu.find(attr::address)) ? std::optional("the GPU is lost") : std::nullopt);
            if (!site_.has_view(gpu)) {
                site_.set_unread(gpu, "nvlink", not_in_report);
                add_views_of(gpu, name, *seen);
            }
        }
        site_.set_unread(site_.machine(), "nvidia_smi", std::nullopt);
    }

    /// The driver has given the GPU up, or a job's cgroup hid it from nvidia-smi.
    void note_unlisted(ObjectBuilder gpu) {
        const PciAddress address = *gpu.find(attr::address);
        if (nvidia_.attached == nvidia_.queried.size() && !nvidia_.lost.contains(address) && !site_.has_view(gpu) &&
            !site_.is_unread(gpu, "nvidia_smi")) {
            site_.set_unread(gpu, "nvidia_smi", gpu_not_listed);
            warnings_.push_back(
                {.where = nvidia_.queried.empty() ? Location() : nvidia_.queried.begin()->second.where,
                 .message = fmt::format(
                     "nvidia-smi does not list the GPU at {}: the driver has lost it, or this was run inside a job",
                     address.to_string())});
        }
    }

    struct Seen {
        const QueriedGpu* queried = nullptr;
        const NumberedGpu* numbered = nullptr;
    };

    void add_views_of(ObjectBuilder gpu, const std::string& name, const Seen& seen) {
        std::map<std::uint64_t, GpuValues> instances =
            seen.numbered != nullptr ? seen.numbered->instances : decltype(instances)();
        const bool shows_instances = seen.queried != nullptr && seen.queried->shows_instances;
        for (std::size_t index = 0; shows_instances && index < seen.queried->instances.size(); ++index) {
            instances[index].insert(seen.queried->instances[index].begin(), seen.queried->instances[index].end());
        }
        if (!shows_instances) {
            site_.set_unread(gpu, "mig", not_in_report);
        }
        const auto add_view = [gpu](const std::string& called) {
            const ObjectBuilder view = gpu.add(Kind::compute);
            view.set(attr::name, called);
            view.set(attr::runtime, "nvml");
            return view;
        };
        if (instances.empty()) {
            add_view(name);
        } else {
            set_if_unknown(gpu, attr::mig, true);
        }
        for (const auto& [index, values] : instances) {
            const ObjectBuilder view = add_view(fmt::format("{}.{}", name, index));
            view.set(attr::subtype, "MIG");
            view.set(attr::model, value_at(values, GpuField::model));
            view.set(attr::uuid, value_at(values, GpuField::uuid));
            view.set(attr::gpu_memory, parse_bytes(text_of(values, GpuField::memory)));
            view.set(attr::compute_units, parse_unsigned(text_of(values, GpuField::multiprocessors)));
        }
    }

    const NvidiaReports& nvidia_;
    GpuSite site_;
    const Ground& ground_;
    Diagnostics& warnings_;
    std::map<PciAddress, Seen> seen_;
};

}  // namespace

void add_nvidia(const NvidiaReports& nvidia, Builder& builder, const Ground& ground, Diagnostics& warnings) {
    if (!nvidia.empty()) {
        GpuJoiner(nvidia, builder, ground, warnings).add_all();
        remove_idle_inventions(builder);
    }
}

}  // namespace topofile::reports
