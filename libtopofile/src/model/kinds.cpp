#include "model/kinds.hpp"

#include <array>

#include "base/lists.hpp"

namespace topofile {
namespace {

using enum Kind;

constexpr KindSet above_cores{machine, group, package, die, cluster, cache};
constexpr KindSet device_holders{machine, pci};
constexpr KindSet anything = kinds::hardware | KindSet{access, target, link, matrix, cgroup};

// clang-format off
constexpr std::array<KindSpec, kind_count> kind_rows{{
    {.kind = unknown, .name = "unknown", .parents = anything, .doc = "An element from a newer minor version."},
    {.kind = machine, .name = "machine", .parents = {}, .doc = "The whole machine; the root of the tree."},
    {.kind = info, .name = "info", .parents = anything, .doc = "A name and a value from another tool that no attribute holds."},
    {.kind = userdata, .name = "userdata", .parents = anything, .doc = "Data that an application stored in an hwloc file."},
    {.kind = unread, .name = "unread", .parents = kinds::hardware, .doc = "Something that could not be read, and why: \"not seen\" as opposed to \"gone\"."},
    {.kind = cgroup, .name = "cgroup", .parents = {machine}, .doc = "What the capturing process was allowed to use."},
    {.kind = cpu_kind, .name = "cpu_kind", .noun = "CPU kind", .parents = {machine}, .doc = "The CPUs of one sort, such as efficiency cores."},
    {.kind = numa, .name = "numa", .noun = "NUMA node", .parents = {machine}, .doc = "A NUMA node. A machine without NUMA has one."},
    {.kind = memory_cache, .name = "memory_cache", .noun = "memory-side cache", .parents = {numa}, .doc = "A cache in front of a NUMA node's memory."},
    {.kind = access, .name = "access", .noun = "memory access figures", .parents = {numa, cxl_region}, .doc = "How fast its parent's memory is from one initiator, as firmware claims."},
    {.kind = dimm, .name = "dimm", .noun = "memory module", .box_noun = "DIMM", .parents = {machine}, .doc = "A memory module."},
    {.kind = edac, .name = "edac", .noun = "memory module", .parents = {machine}, .since = 1, .doc = "The error counters of a module whose label is none of SMBIOS's slots."},
    {.kind = group, .name = "group", .parents = above_cores, .doc = "Any other level of CPUs, such as an s390 book."},
    {.kind = package, .name = "package", .parents = above_cores, .doc = "A processor in its socket."},
    {.kind = die, .name = "die", .parents = above_cores, .doc = "A die, in a package that has several."},
    {.kind = cluster, .name = "cluster", .parents = above_cores, .doc = "A cluster of cores."},
    {.kind = cache, .name = "cache", .parents = above_cores | KindSet{core}, .doc = "A CPU cache. A shared one holds its cores; a private one lies inside its core."},
    {.kind = core, .name = "core", .parents = above_cores, .doc = "A core."},
    {.kind = cpu, .name = "cpu", .noun = "CPU", .parents = above_cores | KindSet{core}, .doc = "An online hardware thread."},
    {.kind = host_bridge, .name = "host_bridge", .noun = "host bridge", .parents = device_holders, .doc = "A PCI root bus. One made by Intel VMD lies under its PCI function."},
    {.kind = net, .name = "net", .noun = "network interface", .box_noun = "interface", .parents = device_holders, .doc = "A network interface."},
    {.kind = rdma, .name = "rdma", .noun = "RDMA device", .parents = device_holders, .doc = "An InfiniBand, RoCE or other RDMA device."},
    {.kind = port, .name = "port", .parents = {rdma}, .doc = "A port of an RDMA device."},
    {.kind = cxi, .name = "cxi", .noun = "Slingshot device", .parents = device_holders, .doc = "A Slingshot device."},
    {.kind = nvme, .name = "nvme", .noun = "NVMe controller", .parents = device_holders, .doc = "An NVMe controller."},
    {.kind = block, .name = "block", .noun = "disk", .parents = device_holders, .doc = "A disk or an NVMe namespace."},
    {.kind = drm, .name = "drm", .noun = "DRM node", .box_noun = "graphics device", .parents = device_holders, .doc = "A DRM card or render node."},
    {.kind = compute, .name = "compute", .noun = "compute device", .box_noun = "accelerator", .parents = device_holders, .doc = "A GPU, a partition of one or a coprocessor, as one runtime sees it."},
    {.kind = accel, .name = "accel", .noun = "accelerator", .parents = device_holders, .doc = "A device of the kernel's accel class."},
    {.kind = cxl_memdev, .name = "cxl_memdev", .noun = "CXL memory device", .box_noun = "CXL memory", .parents = device_holders, .doc = "A CXL memory device."},
    {.kind = device, .name = "device", .parents = device_holders, .doc = "Any other OS device, such as a DMA channel."},
    {.kind = cxl_decoder, .name = "cxl_decoder", .noun = "CXL decoder", .parents = {machine, host_bridge, pci, cxl_memdev}, .doc = "A CXL decoder in use, under the host bridge, switch port or memory device that owns it."},
    {.kind = pci, .name = "pci", .noun = "PCI function", .parents = {host_bridge, pci}, .doc = "A PCI function: a device, a bridge or a switch port."},
    {.kind = cxl_window, .name = "cxl_window", .noun = "CXL window", .parents = {machine}, .doc = "A range of host addresses that firmware set aside for CXL."},
    {.kind = cxl_region, .name = "cxl_region", .noun = "CXL region", .parents = {machine}, .doc = "CXL memory, interleaved over its targets."},
    {.kind = target, .name = "target", .parents = {cxl_region}, .doc = "One position in a region's interleave."},
    {.kind = dax, .name = "dax", .noun = "DAX device", .parents = {machine, pci, cxl_region}, .doc = "A DAX device."},
    {.kind = link, .name = "link", .parents = {machine}, .doc = "A connection outside the PCI tree, such as NVLink, in one direction."},
    {.kind = matrix, .name = "matrix", .parents = {machine}, .doc = "Any other distance matrix from an hwloc file."},
    {.kind = row, .name = "row", .parents = {matrix}, .doc = "One row of a matrix; the columns are the rows' objects, in order."},
    {.kind = misc, .name = "misc", .parents = kinds::hardware, .doc = "An object that a user or another tool added."},
}};
// clang-format on

constexpr auto row_of_kind = [] {
    std::array<std::size_t, kind_count> rows{};
    for (std::size_t index = 0; index < kind_count; ++index) {
        rows[static_cast<std::size_t>(kind_rows[index].kind)] = index;
    }
    return rows;
}();

}  // namespace

std::span<const KindSpec> kind_table() { return std::span(kind_rows).subspan(1); }

const KindSpec& spec_of(Kind kind) { return kind_rows[row_of_kind[static_cast<std::size_t>(kind)]]; }

std::optional<Kind> kind_named(std::string_view name) {
    const KindSpec* const found = row_where(kind_table(), [name](const KindSpec& spec) {
        return spec.name.size() == name.size() && spec.name.front() == name.front() && spec.name == name;
    });
    return found != nullptr ? std::optional(found->kind) : std::nullopt;
}

std::string_view to_string(Kind kind) { return spec_of(kind).name; }

KindSet kinds_below(Kind kind) {
    KindSet below;
    for (bool grew = true; grew;) {
        grew = false;
        for (const KindSpec& spec : kind_table()) {
            if (!below.contains(spec.kind) && spec.parents.overlaps(below | KindSet{kind})) {
                below = below | KindSet{spec.kind};
                grew = true;
            }
        }
    }
    return below;
}

}  // namespace topofile
