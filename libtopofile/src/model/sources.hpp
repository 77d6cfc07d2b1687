#pragma once
#include "model/attributes.hpp"

/// What the maker of a topology could see, and so what its silence means.
namespace topofile {

class ObjectBuilder;

enum class Sight : std::uint8_t {
    /// Packages, cores, caches and memory modules, and NUMA nodes that have no devices.
    processors,
    /// The CPUs and nodes outside the cgroup that it ran in.
    beyond_cgroup,
    /// Every GPU, NIC and drive, with its true class, and not only those that one job used.
    all_cards,
    /// Every partition of a GPU.
    partitions,
    /// The host bridges, root ports and switches that the machine really has.
    bridges,
    /// Every PCI function and every OS device.
    all_devices,
    /// It records, as `unread`, whatever it failed to read.
    own_gaps,
    /// A card that is listed but does not answer.
    dead_cards,
    /// Which ports have ACS at all.
    acs,
    /// Every CXL region, with its cards in order.
    cxl,
    /// That a GPU which its runtime lists has no links.
    absent_links,
};

struct SourceSpec {
    /// The machine's `source`.
    std::string_view name;
    /// A bit for each Sight.
    unsigned sights = 0;
    /// The last minor version in which its reader learned to see more.
    unsigned reader_version = 0;
    /// Its figure for a link is what both ends can do, and not how they are trained.
    bool limits_as_links = false;
};

/// A source that this release does not know sees nothing for certain.
[[nodiscard]] const SourceSpec& source_named(std::string_view name);
/// What each reader does first. `at_most` is the version of the reader that made its input, if one of ours did.
/// Returns the machine's `reader_version`.
std::uint64_t declare_source(ObjectBuilder machine, std::string_view name, std::optional<std::uint64_t> at_most = {});

/// These take any object of a topology.
[[nodiscard]] bool sees(Object any, Sight sight);
[[nodiscard]] bool gives_limits_as_links(Object any);
/// A file that a person wrote means what it lists.
[[nodiscard]] bool is_hand_written(Object any);
[[nodiscard]] bool same_source(Object any, Object other);

/// NCCL's files have no host bridges. Its reader invents one in this domain for the link ends.
inline constexpr std::uint32_t domain_of_link_ends = 0xfffd;
/// The link end that stands for the NVSwitches which an input does not tell apart.
inline constexpr PciAddress hidden_nvswitch{.domain = domain_of_link_ends, .bus = 0xff, .device = 0x1f, .function = 7};
/// nvidia-smi's matrix has no addresses. Its reader numbers the devices in these domains, and puts its bridges above.
inline constexpr std::uint32_t domain_of_unplaced_gpus = 0xfff0;
inline constexpr std::uint32_t domain_of_unplaced_nics = 0xfff1;
inline constexpr std::uint32_t domain_of_invented_bridges = 0xfff2;
/// The reason of an `unread` for what the programs of a report do not tell at all.
inline constexpr std::string_view not_in_report = "not in the report";
/// The reason of an `unread` for what had not answered when a capture's time was up.
inline constexpr std::string_view timed_out = "timed out";
/// The reason of an `unread` for what only waking the device would tell.
inline constexpr std::string_view was_suspended = "suspended";

/// The reasons of an `unread` for nvidia-smi's answer that point at a fault, though a job's cgroup may explain each.
inline constexpr std::string_view driver_out_of_reach = "it cannot reach the driver";
inline constexpr std::string_view no_gpu_listed = "it lists no GPU";
inline constexpr std::string_view gpu_not_listed = "it does not list this GPU";

/// True for a topology that was read from reports, whose `unread` objects also limit its sights.
[[nodiscard]] bool is_reported(Object any);
/// True for a function that stands for what nvidia-smi lists without an address, and that is no GPU.
[[nodiscard]] bool is_stand_in(Object function);
/// True for a real device whose address the input does not give.
[[nodiscard]] bool has_invented_address(Object function);
/// True for a host bridge or a switch that only gives the tree its shape, and that no machine need have.
[[nodiscard]] bool is_invented(Object object);
/// True for a function that the input does not list, but names as the far end of a link.
[[nodiscard]] bool is_link_end(Object object);

/// Something that a capture may record as unread.
struct Topic {
    std::string_view name;
    std::string_view words;
    /// The objects that are unknown without it.
    KindSet hides;
    /// The minor version whose capture first looked for it.
    unsigned since = 0;
    /// The topics without any of which it is unread too, with blanks between them.
    std::string_view part_of;
};

[[nodiscard]] std::span<const Topic> unread_topics();
/// That of an `unread` object; null if this release does not know it.
[[nodiscard]] const Topic* topic_of(Object unread);
/// True if the machine or the object itself records that `topic` was not read.
[[nodiscard]] bool is_unread(Object object, std::string_view topic);
/// The same, or that a topic of which it is part was not.
[[nodiscard]] bool lacks_topic(Object object, std::string_view topic);

}  // namespace topofile
