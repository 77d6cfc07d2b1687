#pragma once
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/settings.hpp"
#include "capture/source/dir.hpp"
#include "model/builder.hpp"

namespace topofile::sysfs {

/// Where a device lies. Both parts are empty where firmware does not say.
struct Locality {
    std::optional<std::uint64_t> node;
    CpuSet cpus;
    friend bool operator==(const Locality&, const Locality&) = default;
};

struct NumaNode {
    /// Missing on a kernel without NUMA.
    Dir dir;
    ObjectBuilder object;
    CpuSet cpus;
    /// From its best initiators, in bytes/s; 0 is unknown.
    std::uint64_t read_bandwidth = 0;
};

struct PciFunction {
    PciAddress address;
    Dir dir;
    ObjectBuilder object;
    Locality locality;
    /// It is suspended, and reads that would wake it are not allowed.
    bool keep_asleep = false;
};

/// A slot or an on-board device, as SMBIOS lists it.
struct FirmwarePlace {
    /// That of the card or of its port.
    PciAddress address;
    /// Empty for an on-board device.
    std::string slot;
    bool is_used = true;
};

struct CxlRegion {
    ObjectBuilder object;
    /// The memory devices' functions, in interleave order.
    std::vector<const PciFunction*> cards;
};

/// One capture under way: where the probes read, what they build, and what each leaves for those after it.
struct Survey {
    const Reader& reader;
    Dir root;
    const Settings& settings;
    bool live = false;
    Builder& builder;
    ObjectBuilder machine;
    /// For the programs that a probe runs.
    std::chrono::steady_clock::time_point deadline;

    CpuSet online;

    /// A CPU whose core is unknown stands for one.
    std::vector<CpuSet> cores;
    /// The cores have been compared, and are of one kind.
    bool like_cores = false;
    std::map<CpuSet, ObjectBuilder> clusters;
    std::vector<ObjectBuilder> packages;
    std::vector<ObjectBuilder> modules;
    std::vector<FirmwarePlace> firmware_places;
    /// InfiniBand's, with their folders.
    std::vector<std::pair<Dir, ObjectBuilder>> ports;
    std::map<std::uint64_t, NumaNode> nodes;
    /// By the name of their folder, such as `pci0000:00`.
    std::map<std::string, ObjectBuilder, std::less<>> host_bridges;
    std::map<PciAddress, PciFunction> functions;
    std::map<std::string, CxlRegion, std::less<>> cxl_regions;

    [[nodiscard]] Dir cpu_dir(std::uint32_t cpu) const;
    [[nodiscard]] const NumaNode* node(std::optional<std::uint64_t> id) const;
    [[nodiscard]] const PciFunction* function(std::optional<PciAddress> address) const;
    /// The function that a folder is, or lies below.
    [[nodiscard]] const PciFunction* owner_of(Dir device) const;
};

/// Records that `topic` was not seen, for the whole machine or for one object.
ObjectBuilder mark_unread(ObjectBuilder object, std::string_view topic, std::string_view reason);

}  // namespace topofile::sysfs
