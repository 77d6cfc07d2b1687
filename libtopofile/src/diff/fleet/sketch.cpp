#include "diff/fleet/sketch.hpp"

#include <algorithm>
#include <bit>
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/devices.hpp"
#include "model/values.hpp"

namespace topofile::fleet {
namespace {

std::uint64_t mix(std::uint64_t hash, std::uint64_t number) {
    hash = (hash ^ number) * 0x9e3779b97f4a7c15U + 1;
    return hash ^ (hash >> 29);
}

std::uint64_t mix(std::uint64_t hash, bool flag) { return mix(hash, std::uint64_t{flag}); }

std::uint64_t mix(std::uint64_t hash, double real) { return mix(hash, std::bit_cast<std::uint64_t>(real)); }

std::uint64_t mix(std::uint64_t hash, std::string_view text) {
    return mix(hash, std::uint64_t{std::hash<std::string_view>()(text)});
}

std::uint64_t mix(std::uint64_t hash, PciAddress at) {
    return mix(hash, std::uint64_t{at.domain} << 24 | std::uint64_t{at.bus} << 16 | at.device << 8U | at.function);
}

std::uint64_t mix(std::uint64_t hash, const CpuSet& cpus) {
    for (const CpuSet::Range& range : cpus.ranges()) {
        hash = mix(hash, std::uint64_t{range.first} << 32 | range.last);
    }
    return mix(hash, std::uint64_t{cpus.ranges().size()});
}

std::uint64_t mix(std::uint64_t hash, const std::vector<std::uint64_t>& numbers) {
    for (const std::uint64_t number : numbers) {
        hash = mix(hash, number);
    }
    return mix(hash, std::uint64_t{numbers.size()});
}

std::uint64_t mix_value(std::uint64_t hash, const Value& value) {
    return std::visit([&](const auto& content) { return mix(hash, content); }, value);
}

std::size_t bit_of(AttributeId id) { return static_cast<std::size_t>(id); }

std::uint64_t model_hash(std::span<const Object> objects) {
    const auto model = objects.empty() ? std::nullopt : objects.front().get(attr::model);
    return model ? mix(0, *model) : 0;
}

Census census_of(const Topology& topology) {
    Census census{.cores = topology.all(Kind::core).size(),
                  .threads = topology.all(Kind::cpu).size(),
                  .gpus = topology.gpus().size(),
                  .nics = topology.nics().size(),
                  .functions = topology.all(Kind::pci).size(),
                  .products = {model_hash(topology.all(Kind::machine)), model_hash(topology.all(Kind::package)),
                               topology.gpus().empty() ? 0 : topology.gpus()[0].get(attr::pci_device).value_or(0)}};
    for (const Object function : topology.all(Kind::pci)) {
        census.link_bytes_per_s += link_bytes_per_s(function).value_or(0);
    }
    return census;
}

}  // namespace

Sketcher::Sketcher(const DiffOptions& rules) {
    // A rule may be typed loosely, and after a selector. Taking too many attributes to have one only costs time.
    std::string ruled = fmt::to_string(fmt::join(rules.ignore_attributes, " "));
    for (const auto& [attribute, severity] : rules.severities) {
        ruled += ' ' + attribute;
    }
    ruled = to_lower(ruled);
    std::ranges::replace(ruled, '-', '_');
    const bool has_selectors = !rules.ignore.empty() || ruled.find('.') != std::string::npos;

    for (const AttributeSpec& spec : attribute_table()) {
        if (ruled.find(spec.name) != std::string::npos) {
            continue;
        }
        // Whether a device was suspended decides how its link is judged.
        const bool silent = spec.change == Weight::silent && spec.id != AttributeId::suspended;
        // These follow the order of probing, and so differ from boot to boot. A selector may go by a name, though.
        const bool by_boot = spec.id == AttributeId::iommu_group || (spec.id == AttributeId::name && !has_selectors);
        noise_[bit_of(spec.id)] = silent || by_boot;
        decisive_[bit_of(spec.id)] = spec.change >= Weight::warning && spec.judge == nullptr && rules.ignore.empty();
    }
}

std::uint64_t Sketcher::hash_below(Object object, std::uint64_t hash, bool with_cgroup) const {
    const Kind kind = object.kind();
    if (kinds::imported_text.contains(kind) || (kind == Kind::cgroup && !with_cgroup)) {
        return hash;
    }
    hash = mix(hash, static_cast<std::uint64_t>(kind) << 8);
    for (const Slot& slot : slots_of(object)) {
        const bool telling_name = slot.id == AttributeId::name && !kinds::os_devices.contains(kind);
        if (telling_name || !noise_[bit_of(slot.id)]) {
            hash = mix(hash, std::uint64_t{bit_of(slot.id)});
            hash = slot.id == AttributeId::memory ? hash : mix_value(hash, slot.value);
        }
    }
    for (const Object child : object.children()) {
        hash = hash_below(child, hash, with_cgroup);
    }
    constexpr std::uint64_t end_of_object = UINT64_MAX;
    return mix(hash, end_of_object);
}

std::uint64_t Sketcher::fingerprint(const Topology& topology) const {
    // Our own capture sees the whole machine from any cgroup; another tool's may not.
    return hash_below(topology.machine(), 0, topology.machine().get(attr::source) != "sysfs");
}

Sketch Sketcher::sketch(const Topology& topology) const {
    Sketch sketch{.source = mix(0, topology.machine().get(attr::source).value_or("")), .census = census_of(topology)};
    Attributes seen;
    for (const Object object : topology.objects()) {
        for (const Slot& slot : slots_of(object)) {
            const AttributeSpec& spec = spec_of(slot.id);
            seen[bit_of(slot.id)] = spec.change >= Weight::warning || spec.judge != nullptr;
            const auto* const listed = std::ranges::find(trait_attributes, slot.id);
            if (listed != trait_attributes.end() && decisive_[bit_of(slot.id)]) {
                const auto function = enclosing(object, Kind::pci);
                Trait& trait = sketch.traits.at(listed - trait_attributes.begin());
                trait.holders += mix(mix(0, static_cast<std::uint64_t>(object.kind())),
                                     function ? *function->get(attr::address) : PciAddress{});
                trait.values += mix_value(0, slot.value);
            }
        }
    }
    sketch.coverage = static_cast<int>(seen.count()) - static_cast<int>(topology.all(Kind::unread).size());
    return sketch;
}

bool may_match(const Sketch& one, const Sketch& other) {
    const auto may_agree = [](const Trait& a, const Trait& b) {
        return a.holders != b.holders || a.values == b.values;
    };
    return one.source != other.source || std::ranges::equal(one.traits, other.traits, may_agree);
}

Memory memory_of(const Topology& topology) {
    Memory memory;
    memory.reserve(topology.all(Kind::numa).size());
    for (const Object node : topology.all(Kind::numa)) {
        memory.push_back(node.get(attr::memory));
    }
    return memory;
}

}  // namespace topofile::fleet
