#pragma once
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "format/hwloc/markup.hpp"
#include "format/hwloc/shape.hpp"
#include "model/attributes.hpp"

/// What the parts of the writer share.
namespace topofile::hwloc {

/// An object that is being written. The attributes that nobody takes for one of hwloc's fields travel as infos.
class Facts {
public:
    explicit Facts(Object object) : object_(object) {}

    [[nodiscard]] Object object() const { return object_; }

    template <class T>
    auto take(Key<T> key) {
        mark_taken(key.id);
        return object_.get(key);
    }
    /// For an attribute that the reader would work out to be `implied`.
    template <class T, class U>
    void take_if_equal(Key<T> key, const U& implied) {
        if (const auto value = object_.get(key); value && *value == implied) {
            mark_taken(key.id);
        }
    }
    void mark_taken(AttributeId id) { taken_.set(static_cast<std::size_t>(id)); }
    [[nodiscard]] bool is_taken(AttributeId id) const { return taken_[static_cast<std::size_t>(id)]; }

private:
    Object object_;
    std::bitset<256> taken_;
};

struct InfoText {
    std::string name;
    std::string value;
};

using InfoList = std::vector<InfoText>;

struct Writing {
    const Topology& topology;
    int version = 2;
    Shape shape;
    Markup out;

    /// By `Object::index()`: whether the file has it in any form, and its type if it is an `<object>`.
    std::vector<bool> written;
    std::vector<std::string_view> types;
    /// Attributes that only travel as infos, and what is lost besides whole objects.
    std::set<AttributeId> carried;
    std::set<std::string_view> lost;

    std::uint64_t made_up_objects = 0;
    /// The reader would give some node other CPUs than it has, so all state theirs.
    bool states_node_cpus = false;
    /// By the index of the node that their memory is.
    std::multimap<std::uint32_t, Object> dax_of_node;
};

[[nodiscard]] inline std::uint64_t gp_index_of(Object object) { return std::uint64_t{object.index()} + 1; }

/// The text of an object's `cpuset` and `nodeset`.
struct Sets {
    std::string cpus;
    std::string nodes;
};

// write_object.cpp
/// Opens an `<object>`, up to its identity. `object` is unset for one that only hwloc needs.
void open_object(Writing& writing, std::string_view type, std::optional<Object> object,
                 std::optional<std::uint64_t> os_index = std::nullopt);
void write_sets(Writing& writing, const Sets& sets);
/// `name` and `subtype`. Where hwloc tells the sort of object by `usual_subtype`, that comes before our own.
void write_names(Writing& writing, Facts& facts, std::string_view usual_subtype = {});
/// Appends hwloc's infos for its attributes, the infos that it kept, and then the attributes that are left.
void add_infos(Writing& writing, Facts& facts, InfoList& infos);
/// Appends the attributes that are left, as `topofile.PART.ATTRIBUTE`, for an object without an element.
void add_part(Writing& writing, const Facts& facts, std::string_view part, InfoList& infos);
void add_kept_infos(Writing& writing, Object object, InfoList& infos);
void write_infos(Writing& writing, const InfoList& infos);
void write_userdata(Writing& writing, Object object);
/// `infos` and those of `add_infos`, then the userdata.
void write_notes(Writing& writing, Facts& facts, InfoList infos = {});
/// Writes the Misc children, and closes the object.
void close_object(Writing& writing, std::optional<Object> object);

// write_memory.cpp
void prepare_memory(Writing& writing);
void write_node(Writing& writing, const ShapedNode& node, const Level& level, const std::string& cpuset);
void write_geometry(Writing& writing, Facts& cache);
/// `NVM` or `SPM`
[[nodiscard]] std::string_view dax_type_of(Object dax);
/// What hwloc notes about the memory behind a DAX device.
void add_dax_infos(Writing& writing, Facts& dax, InfoList& infos);
[[nodiscard]] std::map<std::uint64_t, CpuSet> nodes_by_tier(const Topology& topology);
void write_tiers(Writing& writing);

// write_io.cpp
/// A host bridge or an OS device that hangs on `level`.
void write_device(Writing& writing, Object device, const Level& level);

// write_relations.cpp
void write_pci_localities(Writing& writing);
void write_matrices(Writing& writing);
void write_memory_attributes(Writing& writing);

// losses.cpp
/// One line, or nothing if the file holds everything in fields of hwloc's own.
[[nodiscard]] std::string describe_losses(const Writing& writing);

}  // namespace topofile::hwloc
