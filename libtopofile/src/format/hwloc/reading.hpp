#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "format/hwloc/element.hpp"
#include "format/hwloc/infos.hpp"
#include "format/hwloc/type_name.hpp"
#include "model/builder.hpp"

/// What the parts of the reader share.
namespace topofile::hwloc {

/// An `<object>`, with what every type of object has.
struct Source {
    Element element;
    TypeName type;
    std::optional<std::uint64_t> os_index;
    std::optional<std::string_view> name;
    std::optional<std::string_view> subtype;
    std::optional<CpuSet> cpus;
    std::optional<CpuSet> nodes;
    Infos infos;
};

/// Where in the tree an `<object>` stands.
struct Place {
    /// What the enclosing element became, or the nearest that became anything.
    ObjectBuilder holder;
    ObjectBuilder cpu_parent;
    /// The enclosing host bridge or PCI function.
    std::optional<ObjectBuilder> io_parent;
    /// The nearest enclosing object with CPUs, unless that is the root.
    const Source* anchor = nullptr;
    std::optional<std::uint64_t> package_id;
    unsigned depth = 0;
};

/// An `<object>` that a matrix or a memory attribute can name.
struct Entry {
    pugi::xml_node xml;
    TypeName type;
    unsigned depth = 0;
    std::optional<std::uint64_t> os_index;
    std::optional<std::uint64_t> gp_index;
    /// Unset for a group that was dropped.
    std::optional<ObjectBuilder> object;
};

/// A NUMA node or a DAX device. Its infos wait until the PCI functions that they name are known.
struct PendingMemory {
    ObjectBuilder object;
    Source source;
    /// Its element is the machine's too, and the machine has the infos and the userdata.
    bool shares_element = false;
};

/// An I/O object whose locality waits until the NUMA nodes have their CPUs.
struct PendingLocality {
    ObjectBuilder object;
    CpuSet cpus;
    CpuSet nodes;
};

struct Reading {
    Problems& problems;
    int version = 1;
    /// A matrix has groups among its objects, so none is dropped.
    bool keep_all_groups = false;
    Builder builder{};

    /// In file order.
    std::vector<Entry> entries;
    std::unordered_map<std::uint64_t, std::size_t> entry_by_gp_index;
    std::vector<PendingMemory> nodes;
    std::vector<PendingMemory> dax_devices;
    std::vector<PendingLocality> localities;
    /// CPUs that some package or core counts in its `complete_cpuset` alone.
    CpuSet placed_but_absent;

    std::map<std::pair<std::uint32_t, std::uint8_t>, ObjectBuilder> host_bridges;
    std::map<PciAddress, ObjectBuilder> functions;
    /// By the index of their PCI function.
    std::map<std::uint32_t, ObjectBuilder> memdevs;

    /// For what costs a pass over many objects each time, and comes a few times in a real file. Throws past the limit.
    void limit_repeats(std::size_t count, std::string_view what, Offset at);
    /// Null if the file has no such object.
    [[nodiscard]] const Entry* entry_with(std::uint64_t gp_index);
};

// read_object.cpp
/// nullopt if the type is missing or unknown.
[[nodiscard]] std::optional<Source> read_source(Reading& reading, pugi::xml_node xml);
/// Gives the object the name, subtype, infos and userdata that are still left in `source`.
void give_rest(Reading& reading, Source& source, ObjectBuilder object);

// read_tree.cpp
void read_children(Reading& reading, pugi::xml_node xml, const Place& place);

// read_memory.cpp
/// nullopt if it has no usable number.
std::optional<ObjectBuilder> read_node(Reading& reading, Source source, const Place& place);
void finish_memory(Reading& reading, pugi::xml_node topology);

// read_figures.cpp
void read_memory_attributes(Reading& reading, pugi::xml_node topology);

// read_io.cpp
/// nullopt if it is too broken to keep.
[[nodiscard]] std::optional<ObjectBuilder> read_pci(Reading& reading, Source& source, const Place& place);
[[nodiscard]] ObjectBuilder read_os_device(Reading& reading, Source source, const Place& place);
void set_localities(Reading& reading);

// virtual_functions.cpp
void find_virtual_functions(const std::map<PciAddress, ObjectBuilder>& functions);

// read_matrices.cpp
[[nodiscard]] bool has_matrix_of_groups(pugi::xml_node topology);
void read_pci_localities(Reading& reading, pugi::xml_node topology);
void read_matrices(Reading& reading, pugi::xml_node topology);

}  // namespace topofile::hwloc
