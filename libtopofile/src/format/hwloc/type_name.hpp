#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <topofile/topology.hpp>

namespace topofile::hwloc {

enum class Type : std::uint8_t {
    machine,
    group,
    package,
    die,
    cache,
    core,
    pu,
    numa,
    memory_cache,
    bridge,
    pci_device,
    os_device,
    misc,
};

/// What the name of an object type says.
struct TypeName {
    Type type = Type::machine;
    /// From `L2Cache`; 0 for v1's bare `Cache`.
    unsigned level = 0;
    /// An index into `cache_types`, from `L1d`, `L1i` or `L2u`.
    std::optional<unsigned> cache_type;

    friend bool operator==(const TypeName&, const TypeName&) = default;
};

/// As hwloc reads it: in any letter case, and cut to any prefix that is not ambiguous.
[[nodiscard]] std::optional<TypeName> parse_type(std::string_view name);

/// A level of CPUs below the machine, and the name that it is written with. A cache's depends on its level.
struct LevelType {
    Type type = Type::group;
    Kind kind = Kind::group;
    std::string_view name;
};
inline constexpr std::array<LevelType, 6> level_types{{
    {Type::group, Kind::group, "Group"},
    {Type::package, Kind::package, "Package"},
    {Type::die, Kind::die, "Die"},
    {Type::cache, Kind::cache},
    {Type::core, Kind::core, "Core"},
    {Type::pu, Kind::cpu, "PU"},
}};

/// Our kind for a level of CPUs below the machine; nullopt for any other type.
[[nodiscard]] std::optional<Kind> level_kind(Type type);

}  // namespace topofile::hwloc
