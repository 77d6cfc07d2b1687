#pragma once
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/problems.hpp"
#include "model/sources.hpp"
#include "model/values.hpp"

/// How a topology lies in memory. Only the model's own files use this.
namespace topofile::detail {

inline constexpr std::uint32_t no_node = UINT32_MAX;

/// What few objects have.
struct Foreign {
    std::string element;
    std::vector<Extra> extras;
};

/// An object's attributes, by rising id. Like machines share those of their processors, until one is edited.
class Slots {
public:
    [[nodiscard]] const std::vector<Slot>& all() const { return lent_ != nullptr ? *lent_ : own_; }
    [[nodiscard]] std::vector<Slot>& edit() {
        if (lent_ != nullptr) {
            own_ = *std::exchange(lent_, nullptr);
        }
        return own_;
    }
    /// The lender must stay as it is, where it is; see `Draft::lenders`.
    void borrow(const Slots& lender) { lent_ = &lender.all(); }

private:
    std::vector<Slot> own_;
    const std::vector<Slot>* lent_ = nullptr;
};

struct Node {
    Kind kind = Kind::unknown;
    bool removed = false;
    /// A value was reported and left out, so its absence needs no second report.
    bool has_bad_value = false;
    /// It is removed for lack of a required attribute.
    bool incomplete = false;
    /// It took the place of an incomplete parent.
    bool rescued = false;
    /// A `PortSide`.
    std::uint8_t port_side = 0;
    /// For a PCI function, its `Role`.
    std::uint8_t role = 0;
    std::uint16_t depth = 0;
    std::uint32_t parent = no_node;
    Offset at = no_offset;
    /// One past its last descendant.
    std::uint32_t end = 0;
    std::uint32_t first_child = 0;
    std::uint32_t child_count = 0;
    /// The N of its selector.
    std::uint32_t position = 0;
    /// An index into `Store::foreign`.
    std::uint32_t foreign = no_node;
    /// For a PCI function: itself, or the nearest above it that says where it is or is no function.
    std::uint32_t placed_by = no_node;
    Slots slots;
    /// Kept apart from the slots for a CPU, whose set is only its id.
    CpuSet own_cpu;

    [[nodiscard]] const Value* find(AttributeId id) const {
        for (const Slot& slot : slots.all()) {
            if (slot.id >= id) {
                return slot.id == id ? &slot.value : nullptr;
            }
        }
        return nullptr;
    }
    template <class T>
    [[nodiscard]] const T* find(Key<T> key) const {
        return std::get_if<T>(find(key.id));
    }
    void set(AttributeId id, Value value);
    void unset(AttributeId id);
    [[nodiscard]] const CpuSet& cpus() const;
    [[nodiscard]] bool caches_instructions() const {
        const std::string* const type = find(attr::cache_type);
        return type != nullptr && *type == std::string_view("instruction");
    }
};

struct PendingReference {
    std::uint32_t from = 0;
    AttributeId attribute{};
    std::uint32_t to = 0;
};

struct RejectedValue {
    std::uint32_t node = 0;
    std::string message;
};

/// What a Builder has been given.
struct Draft {
    std::vector<Node> nodes;
    std::vector<Foreign> foreign;
    std::vector<PendingReference> references;
    std::vector<RejectedValue> rejected;
    unsigned minor_version = 0;
    /// Keeps borrowed slots alive.
    std::vector<std::shared_ptr<const void>> lenders{};
};

/// Narrows a list of objects to those that may hold a CPU.
class CpuIndex {
public:
    CpuIndex() = default;
    /// The list must outlive it.
    explicit CpuIndex(std::span<const Object> objects);

    /// From the first that holds it to the last.
    [[nodiscard]] std::span<const Object> around(std::uint32_t cpu) const {
        return cpu < stretches_.size() ? stretches_[cpu] : std::span<const Object>();
    }

private:
    std::vector<std::span<const Object>> stretches_;
};

struct Store {
    /// In tree order.
    std::vector<Node> nodes;
    std::vector<Foreign> foreign;
    unsigned minor_version = 0;
    const SourceSpec* source = nullptr;
    std::vector<std::shared_ptr<const void>> lenders;

    std::vector<Object> objects;
    std::vector<Object> children;
    std::array<std::vector<Object>, kind_count> by_kind;
    /// Keyed by the word of their selector, such as `l1d`.
    std::vector<std::pair<std::string, std::vector<Object>>> caches;
    std::vector<Object> pci_by_address;
    /// Theirs, side by side for a quick search.
    std::vector<PciAddress> pci_addresses;
    std::vector<Object> cpus_by_id;
    /// The ids of the NUMA nodes that have a row of distances, rising.
    std::vector<std::uint64_t> distance_columns;
    std::vector<Object> gpus;
    std::vector<Object> nics;
    std::vector<Object> drives;
    /// The physical functions that have a role and are no bridge, in tree order.
    std::vector<Object> working_functions;
    CpuIndex nodes_by_cpu;
    CpuIndex packages_by_cpu;
    /// Their selectors count on from the last memory module.
    std::vector<Object> empty_slots;
    /// OS names and users' names, sorted.
    std::vector<std::pair<std::string, Object>> by_name;
    /// What follows `slot:`, in lower case, sorted.
    std::vector<std::pair<std::string, Object>> by_slot;
};

struct Internals {
    static Object object(const Store& store, std::uint32_t index) { return {&store, index}; }
    static Topology topology(std::shared_ptr<const Store> store) { return Topology(std::move(store)); }
    static const Store& store(Object object) { return *object.store_; }
    static const Store& store(const Topology& topology) { return *topology.store_; }
    static const Node& node(Object object) { return object.store_->nodes[object.index_]; }
};

}  // namespace topofile::detail
