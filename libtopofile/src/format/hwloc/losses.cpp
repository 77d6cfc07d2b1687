// What the written file lacks, in one line.
#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "format/hwloc/vocabulary.hpp"
#include "format/hwloc/writing.hpp"
#include "model/values.hpp"

namespace topofile::hwloc {
namespace {

struct Noun {
    Kind kind = Kind::unknown;
    std::string_view one;
    std::string_view many;
};

/// Where the kind's own noun would not say what is lost, or has no plain plural.
constexpr auto nouns = std::to_array<Noun>({
    {.kind = Kind::link, .one = "GPU link"},
    {.kind = Kind::numa, .one = "repeated NUMA node"},
    {.kind = Kind::matrix, .one = "matrix", .many = "matrices"},
    {.kind = Kind::access, .one = "set of memory figures", .many = "sets of memory figures"},
    {.kind = Kind::unknown, .one = "element of a newer format", .many = "elements of a newer format"},
});

/// hwloc has these in its own way, and the infos only make them exact.
constexpr std::array restated{
    AttributeId::cpus,      AttributeId::local_cpus, AttributeId::numa_node,        AttributeId::page_sizes,
    AttributeId::distances, AttributeId::backed_by,  AttributeId::locality_inferred};

std::vector<std::string> lost_things(const Writing& writing) {
    std::map<Kind, std::uint64_t> counts;
    bool has_extras = false;
    for (const Object object : writing.topology.objects()) {
        // What lies inside a lost object goes with it.
        if (!writing.written[object.index()] && writing.written[object.parent()->index()]) {
            ++counts[object.kind()];
        }
        has_extras = has_extras || !extras_of(object).empty();
    }
    std::vector<std::string> things;
    for (const auto& [kind, count] : counts) {
        const Noun* const noun = row_with(nouns, &Noun::kind, kind);
        things.push_back(noun ? count_of(count, noun->one, noun->many) : count_of(count, noun_for(kind)));
    }
    things.insert(things.end(), writing.lost.begin(), writing.lost.end());
    if (has_extras) {
        things.emplace_back("attributes of a newer format");
    }
    return things;
}

}  // namespace

std::string describe_losses(const Writing& writing) {
    std::vector<std::string> clauses;
    if (const auto things = lost_things(writing); !things.empty()) {
        clauses.push_back(fmt::format("cannot hold {}", fmt::join(things, ", ")));
    }
    if (writing.shape.cpus_invented) {
        clauses.emplace_back("needs CPUs, so each NUMA node was given one");
    }
    std::vector<std::string_view> carried;
    for (const AttributeId id : writing.carried) {
        if (std::ranges::find(restated, id) == restated.end()) {
            carried.push_back(spec_of(id).name);
        }
    }
    if (!carried.empty()) {
        clauses.push_back(
            fmt::format("holds {} only as {}* infos, which hwloc does not use", fmt::join(carried, ", "), own_prefix));
    }
    return clauses.empty() ? "" : fmt::format("hwloc XML v{} {}", writing.version, fmt::join(clauses, "; it "));
}

}  // namespace topofile::hwloc
