#include "model/sources.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/builder.hpp"
#include "model/pci_tree.hpp"
#include "model/versions.hpp"

namespace topofile {
namespace {

template <class... Sights>
constexpr unsigned seeing(Sights... sights) {
    return ((1U << static_cast<unsigned>(sights)) | ...);
}

constexpr unsigned hwloc_sights = seeing(Sight::processors, Sight::all_cards, Sight::partitions, Sight::bridges);
constexpr unsigned whole_tree = hwloc_sights | seeing(Sight::beyond_cgroup, Sight::all_devices, Sight::absent_links);

constexpr auto sources = std::to_array<SourceSpec>({
    {.name = "sysfs",
     .sights = whole_tree | seeing(Sight::own_gaps, Sight::dead_cards, Sight::acs, Sight::cxl),
     .reader_version = 1},
    {.name = "report",
     .sights = whole_tree | seeing(Sight::own_gaps, Sight::dead_cards, Sight::acs),
     .reader_version = 1},
    {.name = "hwloc", .sights = hwloc_sights},
    {.name = "nccl", .sights = seeing(Sight::absent_links), .reader_version = 1, .limits_as_links = true},
    {.name = "synthetic", .sights = hwloc_sights},

    {.name = "", .sights = whole_tree},
});

constexpr KindSet cxl_kinds{Kind::cxl_memdev, Kind::cxl_window, Kind::cxl_decoder, Kind::cxl_region};

constexpr std::array topics{
    Topic{.name = "cpu", .words = "CPUs", .hides = kinds::cpu_tree},
    Topic{.name = "cache", .words = "caches", .hides = {Kind::cache}},
    Topic{.name = "cpu_kind", .words = "CPU kinds", .hides = {Kind::cpu_kind}},
    Topic{.name = "numa", .words = "NUMA nodes", .hides = {Kind::numa}},
    Topic{.name = "hmat", .words = "memory speeds and caches", .hides = {Kind::access, Kind::memory_cache}},
    Topic{.name = "memory_tier", .words = "memory tiers"},
    Topic{.name = "dimm", .words = "memory modules", .hides = {Kind::dimm}},
    Topic{.name = "dmi", .words = "the board and BIOS"},
    Topic{.name = "system", .words = "the kernel version"},
    Topic{.name = "cgroup", .words = "the cgroup"},
    Topic{.name = "pci", .words = "PCI devices", .hides = kinds::os_devices | KindSet{Kind::host_bridge, Kind::pci}},
    Topic{.name = "pci_config", .words = "ACS and other PCI configuration", .part_of = "pci pci_rest pci_others"},
    Topic{.name = "pci_link", .words = "PCIe links", .part_of = "pci pci_rest pci_others"},
    Topic{.name = "net", .words = "network interfaces", .hides = {Kind::net, Kind::cxi}},
    Topic{.name = "rdma", .words = "RDMA devices", .hides = {Kind::rdma, Kind::port}},
    Topic{.name = "block", .words = "disks", .hides = {Kind::block, Kind::nvme}},
    Topic{.name = "gpu", .words = "GPU details", .hides = {Kind::drm, Kind::compute, Kind::link}},
    Topic{.name = "accel", .words = "accelerators", .hides = {Kind::accel, Kind::device}},
    Topic{.name = "cxl", .words = "CXL", .hides = cxl_kinds},
    Topic{.name = "dax", .words = "DAX devices", .hides = {Kind::dax}},
    Topic{.name = "serials", .words = "serial numbers"},
    Topic{.name = "threads", .words = "CPUs", .hides = {Kind::cpu}, .since = 1, .part_of = "cpu"},
    Topic{.name = "cores",
          .words = "cores",
          .hides = {Kind::group, Kind::die, Kind::cluster, Kind::core},
          .since = 1,
          .part_of = "cpu"},
    Topic{.name = "packages", .words = "packages", .hides = {Kind::package}, .since = 1, .part_of = "cpu"},
    Topic{.name = "drm", .words = "DRM nodes", .hides = {Kind::drm}, .since = 1},
    Topic{.name = "kfd", .words = "AMD GPUs' partitions", .since = 1},
    Topic{.name = "pci_rest", .words = "the other PCI functions", .since = 1, .part_of = "pci"},
    Topic{
        .name = "pci_others", .words = "PCI functions other than NVIDIA's GPUs", .since = 1, .part_of = "pci pci_rest"},
    Topic{.name = "pci_end",
          .words = "PCI functions after the last one listed",
          .since = 1,
          .part_of = "pci pci_rest pci_others"},
    Topic{
        .name = "pci_below", .words = "what a port leads to", .since = 1, .part_of = "pci pci_rest pci_others pci_end"},
    Topic{.name = "pci_tree", .words = "the PCI tree", .since = 1, .part_of = "pci"},
    Topic{.name = "nvidia_smi", .words = "what nvidia-smi tells", .since = 1},
    Topic{.name = "nvlink", .words = "where NVLinks lead", .since = 1, .part_of = "nvidia_smi"},
    Topic{.name = "mig", .words = "MIG instances", .since = 1, .part_of = "nvidia_smi"},
    Topic{.name = "tuning", .words = "the kernel's settings", .since = 1},
    Topic{.name = "answer", .words = "some files", .since = 1},
    Topic{.name = "disallowed", .words = "CPUs and NUMA nodes outside the cgroup", .hides = {Kind::cpu}},
};

const SourceSpec& source_of(Object any) { return *detail::Internals::store(any).source; }

/// The `origin` that the NCCL reader would have given it, in a file converted before there was that attribute.
std::string_view origin_in_format_1_0(Object object) {
    if (source_of(object).name != "nccl" || reader_version_of(object) > 0) {
        return "";
    }
    if (object.kind() == Kind::host_bridge || is_bridge(object)) {
        return "invented";
    }
    return object.kind() == Kind::pci && object.parent()->get(attr::domain) == domain_of_link_ends ? "link_end" : "";
}

}  // namespace

const SourceSpec& source_named(std::string_view name) {
    static constexpr SourceSpec unknown{.name = "unknown"};
    const auto* const found = std::ranges::find(sources, name, &SourceSpec::name);
    return found != sources.end() ? *found : unknown;
}

std::uint64_t declare_source(ObjectBuilder machine, std::string_view name, std::optional<std::uint64_t> at_most) {
    const auto version = std::min<std::uint64_t>(source_named(name).reader_version, at_most.value_or(UINT64_MAX));
    machine.set(attr::source, name);
    machine.set(attr::reader_version, version > 0 ? std::optional(version) : std::nullopt);
    return version;
}

bool sees(Object any, Sight sight) {
    if (is_reported(any) && (sight == Sight::bridges || sight == Sight::all_cards)) {
        const Object machine = detail::Internals::store(any).objects.front();
        return is_unread(machine, "pci") || !lacks_topic(machine, sight == Sight::bridges ? "pci_tree" : "pci_others");
    }
    return (source_of(any).sights & seeing(sight)) != 0;
}

bool is_reported(Object any) { return source_of(any).name == "report"; }

bool is_stand_in(Object function) {
    const auto address = function.get(attr::address);
    return address && sees(function, Sight::own_gaps) &&
           (address == hidden_nvswitch ||
            (has_invented_address(function) && address->domain == domain_of_unplaced_nics));
}

bool gives_limits_as_links(Object any) { return source_of(any).limits_as_links; }

bool is_hand_written(Object any) { return source_of(any).name.empty(); }

bool same_source(Object any, Object other) { return &source_of(any) == &source_of(other); }

bool is_invented(Object object) {
    return object.get(attr::origin).value_or(origin_in_format_1_0(object)) == "invented";
}

bool has_invented_address(Object function) {
    const std::uint32_t domain = function.get(attr::address).value_or(PciAddress()).domain;
    return (domain == domain_of_unplaced_gpus || domain == domain_of_unplaced_nics) && is_reported(function);
}

bool is_link_end(Object object) {
    return object.get(attr::origin).value_or(origin_in_format_1_0(object)) == "link_end";
}

std::span<const Topic> unread_topics() { return topics; }

const Topic* topic_of(Object unread) { return row_with(topics, &Topic::name, unread.get(attr::topic).value_or("")); }

bool is_unread(Object object, std::string_view topic) {
    for (const Object owner : {object, detail::Internals::store(object).objects.front()}) {
        // Siblings are sorted, and notes come before all hardware.
        for (const Object child : owner.children()) {
            if (child.kind() == Kind::unread && child.get(attr::topic) == topic) {
                return true;
            }
            if (kinds::hardware.contains(child.kind())) {
                break;
            }
        }
    }
    return false;
}

bool lacks_topic(Object object, std::string_view topic) {
    const Topic* const known = row_with(topics, &Topic::name, topic);
    return is_unread(object, topic) ||
           std::ranges::any_of(words(known != nullptr ? known->part_of : ""),
                               [object](std::string_view whole) { return is_unread(object, whole); });
}

}  // namespace topofile
