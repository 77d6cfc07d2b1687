#pragma once
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <topofile/topology.hpp>

namespace topofile {

inline constexpr std::size_t kind_count = static_cast<std::size_t>(Kind::edac) + 1;

class KindSet {
public:
    constexpr KindSet() = default;
    constexpr KindSet(std::initializer_list<Kind> kinds) {
        for (const Kind kind : kinds) {
            bits_ |= bit(kind);
        }
    }
    [[nodiscard]] constexpr bool contains(Kind kind) const { return (bits_ & bit(kind)) != 0; }
    [[nodiscard]] constexpr bool overlaps(KindSet other) const { return (bits_ & other.bits_) != 0; }
    /// Every other kind, also those that are added later.
    [[nodiscard]] constexpr KindSet operator~() const {
        KindSet others;
        others.bits_ = ~bits_;
        return others;
    }
    [[nodiscard]] constexpr KindSet operator|(KindSet other) const {
        other.bits_ |= bits_;
        return other;
    }

private:
    static constexpr std::uint64_t bit(Kind kind) { return std::uint64_t{1} << static_cast<unsigned>(kind); }
    std::uint64_t bits_ = 0;
};

namespace kinds {
using enum Kind;
/// What the builder nests by CPU sets.
inline constexpr KindSet cpu_tree{group, package, die, cluster, cache, core, cpu};
/// What is defined by a set of CPUs, as opposed to a device, which is only near some.
inline constexpr KindSet cpu_holders = cpu_tree | KindSet{machine, numa, cpu_kind};
inline constexpr KindSet pci_tree{host_bridge, pci};
/// What the OS or a runtime calls by a name of its own.
inline constexpr KindSet os_devices{net, rdma, nvme, block, drm, compute, accel, cxi, dax, device, cxl_memdev};
/// The OS devices that make a function worth showing, whatever its class.
inline constexpr KindSet notable_devices{net, rdma, cxi, nvme, block, compute, accel, dax, cxl_memdev};
/// What goes by its name in a selector.
inline constexpr KindSet named_by_os = os_devices | KindSet{cxl_window, cxl_decoder, cxl_region};
/// Things that a person can point at and label, as opposed to relations and notes.
inline constexpr KindSet hardware =
    ~KindSet{unknown, access, target, link, matrix, row, cgroup, unread, info, userdata, edac};
/// Hardware that is known by what it hangs from, as an OS device is.
inline constexpr KindSet attached = ~(~hardware | cpu_holders | pci_tree | KindSet{dimm, cxl_window, cxl_region, misc});
/// Text from another tool that no attribute holds.
inline constexpr KindSet imported_text{info, userdata};
}  // namespace kinds

struct KindSpec {
    Kind kind = Kind::unknown;
    std::string_view name;
    /// What a sentence calls it, if not by its name; and what a box in a picture does, if not that.
    std::string_view noun;
    std::string_view box_noun;
    /// Where it may lie.
    KindSet parents;
    /// The minor version of format 1 that added it.
    unsigned since = 0;
    std::string_view doc;
};

/// Every kind but `unknown`, in the order that siblings take in a file.
[[nodiscard]] std::span<const KindSpec> kind_table();
[[nodiscard]] const KindSpec& spec_of(Kind kind);
[[nodiscard]] std::optional<Kind> kind_named(std::string_view name);
/// What may lie below an object of this kind, at any depth.
[[nodiscard]] KindSet kinds_below(Kind kind);

[[nodiscard]] inline std::string_view noun_for(Kind kind) {
    return spec_of(kind).noun.empty() ? spec_of(kind).name : spec_of(kind).noun;
}

}  // namespace topofile
