#include "model/attributes.hpp"

#include <array>

#include "model/judges.hpp"

namespace topofile {
namespace {

using enum Kind;

constexpr std::array table{
#define ATTRIBUTE(row_name, row_type, ...) \
    AttributeSpec{.id = AttributeId::row_name, .name = #row_name, .type = ValueType::row_type, __VA_ARGS__},
#include "model/attributes.def"
#undef ATTRIBUTE
};

// Readers look up every attribute of a file by name, so the hash table is laid out at compile time.
constexpr std::size_t buckets = 1024;
constexpr std::uint8_t empty_bucket = UINT8_MAX;
static_assert(table.size() < empty_bucket, "AttributeId needs a wider type");

constexpr std::size_t bucket_of(std::string_view name) {
    const auto letter = [name](std::size_t at) -> std::size_t { return static_cast<unsigned char>(name[at]); };
    return name.empty()
               ? 0
               : (name.size() * 67 + letter(0) * 31 + letter(name.size() / 2) * 7 + letter(name.size() - 1)) % buckets;
}

constexpr auto rows_by_name = [] {
    std::array<std::uint8_t, buckets> rows{};
    rows.fill(empty_bucket);
    for (const AttributeSpec& spec : table) {
        std::size_t bucket = bucket_of(spec.name);
        while (rows[bucket] != empty_bucket) {
            bucket = (bucket + 1) % buckets;
        }
        rows[bucket] = static_cast<std::uint8_t>(spec.id);
    }
    return rows;
}();

}  // namespace

std::span<const AttributeSpec> attribute_table() { return table; }

const AttributeSpec& spec_of(AttributeId id) { return table[static_cast<std::size_t>(id)]; }

const AttributeSpec* attribute_named(std::string_view name) {
    for (std::size_t bucket = bucket_of(name); rows_by_name[bucket] != empty_bucket; bucket = (bucket + 1) % buckets) {
        if (table[rows_by_name[bucket]].name == name) {
            return &table[rows_by_name[bucket]];
        }
    }
    return nullptr;
}

}  // namespace topofile
