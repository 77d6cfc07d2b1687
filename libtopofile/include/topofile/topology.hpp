#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <topofile/cpu_set.hpp>
#include <topofile/export.h>
#include <topofile/pci_address.hpp>
#include <variant>
#include <vector>

namespace topofile {

/// What an object is. The names are those of the file format, which describes each. Later releases add to the end.
enum class Kind : std::uint8_t {
    unknown,
    machine,
    group,
    package,
    die,
    cluster,
    cache,
    core,
    cpu,
    cpu_kind,
    numa,
    memory_cache,
    access,
    dimm,
    host_bridge,
    pci,
    net,
    rdma,
    port,
    nvme,
    block,
    drm,
    compute,
    accel,
    cxi,
    dax,
    device,
    cxl_memdev,
    cxl_window,
    cxl_decoder,
    cxl_region,
    target,
    link,
    matrix,
    row,
    cgroup,
    unread,
    misc,
    info,
    userdata,
    edac,
};

/// An attribute's value. The attribute reference gives each attribute's type and unit.
using Value = std::variant<std::uint64_t, double, bool, std::string, CpuSet, PciAddress, std::vector<std::uint64_t>>;

/// The library's own business; not part of the API.
namespace detail {
struct Store;
struct Internals;
template <class T>
struct Key;
}  // namespace detail

/// A cheap handle to one object. It is valid while its `Topology`, or a copy of that, lives.
class TOPOFILE_API Object {
public:
    [[nodiscard]] Kind kind() const;
    /// What a person types to name it, such as `core:17` or `pci:0000:3b:00.0`.
    [[nodiscard]] std::string selector() const;
    /// Its place in `Topology::objects()`.
    [[nodiscard]] std::uint32_t index() const { return index_; }

    [[nodiscard]] std::optional<Object> parent() const;
    [[nodiscard]] std::span<const Object> children() const;
    /// Everything below it, in tree order.
    [[nodiscard]] std::span<const Object> descendants() const;

    /// The CPUs that it holds. Empty for a device, and where they are unknown.
    [[nodiscard]] const CpuSet& cpus() const;
    /// The attribute with that name in the file format, or null where it is unknown. Prefer `values_of`, which knows
    /// the derived properties too, and refuses a misspelt name.
    [[nodiscard]] const Value* attribute(std::string_view name) const;

    template <class T>
    [[nodiscard]] auto get(detail::Key<T> key) const {
        return key.get(*this);
    }

    friend bool operator==(const Object&, const Object&) = default;

private:
    friend struct detail::Internals;
    Object(const detail::Store* store, std::uint32_t index) : store_(store), index_(index) {}

    const detail::Store* store_;
    std::uint32_t index_;
};

/// One machine. It never changes, is cheap to copy, and may be read from many threads at once.
class TOPOFILE_API Topology {
public:
    [[nodiscard]] Object machine() const;
    /// Every object in tree order, the machine first.
    [[nodiscard]] std::span<const Object> objects() const;
    /// The objects of one kind, in tree order. An empty slot that another tool listed is no `dimm`.
    [[nodiscard]] std::span<const Object> all(Kind kind) const;

    /// The physical PCI functions that `gpu:N`, `nic:N` and `drive:N` count, in address order.
    [[nodiscard]] std::span<const Object> gpus() const;
    [[nodiscard]] std::span<const Object> nics() const;
    [[nodiscard]] std::span<const Object> drives() const;

    /// The object that a selector, a PCI address, an OS name or a user's name stands for.
    [[nodiscard]] std::optional<Object> find(std::string_view selector) const;
    /// Like `find`, but throws an Error that says what exists.
    [[nodiscard]] Object at(std::string_view selector) const;

    /// True if both hold exactly the same objects and values.
    [[nodiscard]] bool operator==(const Topology& other) const;

private:
    friend struct detail::Internals;
    explicit Topology(std::shared_ptr<const detail::Store> store) : store_(std::move(store)) {}

    std::shared_ptr<const detail::Store> store_;
};

[[nodiscard]] TOPOFILE_API std::string_view to_string(Kind kind);

}  // namespace topofile
