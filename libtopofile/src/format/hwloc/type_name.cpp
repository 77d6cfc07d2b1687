#include "format/hwloc/type_name.hpp"

#include <array>
#include <string>

#include "base/lists.hpp"
#include "base/text.hpp"

namespace topofile::hwloc {
namespace {

struct TypeWord {
    std::string_view word;
    std::size_t shortest = 2;
    Type type = Type::machine;
};

constexpr auto type_words = std::to_array<TypeWord>({
    {.word = "pu", .type = Type::pu},
    {.word = "core", .type = Type::core},
    {.word = "package", .type = Type::package},
    {.word = "socket", .type = Type::package},
    {.word = "die", .type = Type::die},
    {.word = "group", .type = Type::group},
    {.word = "numanode", .type = Type::numa},
    {.word = "node", .type = Type::numa},
    {.word = "machine", .type = Type::machine},
    {.word = "system", .type = Type::machine},
    {.word = "cache", .shortest = 5, .type = Type::cache},
    {.word = "memcache", .shortest = 5, .type = Type::memory_cache},
    {.word = "bridge", .shortest = 4, .type = Type::bridge},
    {.word = "pcidev", .shortest = 3, .type = Type::pci_device},
    {.word = "osdev", .type = Type::os_device},
    {.word = "misc", .shortest = 4, .type = Type::misc},
    {.word = "tile", .shortest = 4, .type = Type::group},
    {.word = "module", .shortest = 6, .type = Type::group},
});

/// `l2`, `l1d`, `l1icache`
std::optional<TypeName> parse_cache(std::string_view name) {
    if (name.size() < 2 || name[1] < '1' || name[1] > '5') {
        return std::nullopt;
    }
    TypeName cache{.type = Type::cache, .level = static_cast<unsigned>(name[1] - '0')};
    name.remove_prefix(2);
    constexpr std::string_view letters = "udi";
    if (const std::size_t letter = name.empty() ? letters.npos : letters.find(name[0]); letter != letters.npos) {
        cache.cache_type = static_cast<unsigned>(letter);
        name.remove_prefix(1);
    }
    return std::string_view("cache").starts_with(name) ? std::optional(cache) : std::nullopt;
}

}  // namespace

std::optional<TypeName> parse_type(std::string_view name) {
    const std::string lower = to_lower(name);
    if (lower.starts_with('l')) {
        return parse_cache(lower);
    }
    // `Group1` counts the levels of groups.
    const std::string_view word = std::string_view(lower).substr(0, lower.find_last_not_of("0123456789") + 1);
    for (const TypeWord& row : type_words) {
        if (word.size() >= row.shortest && row.word.starts_with(row.type == Type::group ? word : lower)) {
            return TypeName{.type = row.type};
        }
    }
    return std::nullopt;
}

std::optional<Kind> level_kind(Type type) {
    const LevelType* const level = row_with(level_types, &LevelType::type, type);
    return level ? std::optional(level->kind) : std::nullopt;
}

}  // namespace topofile::hwloc
