#include "fleet/profile.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/devices.hpp"
#include "model/network.hpp"
#include "model/pcie_link.hpp"
#include "model/select/selection.hpp"
#include "model/sources.hpp"
#include "model/values.hpp"
#include "model/versions.hpp"

namespace topofile::fleet {
namespace {

std::size_t bit_of(AttributeId id) { return static_cast<std::size_t>(id); }

std::uint64_t model_hash(std::span<const Object> objects) {
    const auto model = objects.empty() ? std::nullopt : objects.front().get(attr::model);
    return model ? mix(0, *model) : 0;
}

Profile::Totals totals_of(const Topology& topology) {
    Profile::Totals totals{
        .cores = topology.all(Kind::core).size(),
        .threads = topology.all(Kind::cpu).size(),
        .gpus = topology.gpus().size(),
        .nics = topology.nics().size(),
        .functions = topology.all(Kind::pci).size(),
        .processor_model = model_hash(topology.all(Kind::package)),
        .gpu_model = topology.gpus().empty() ? 0 : topology.gpus()[0].get(attr::pci_device).value_or(0)};
    for (const Object function : topology.all(Kind::pci)) {
        totals.link_bytes_per_s += link_of(function).bytes_per_s.value_or(0);
    }
    for (const Kind kind : {Kind::port, Kind::net}) {
        for (const Object port : topology.all(kind)) {
            totals.working += is_up(port) == true ? 1 : 0;
            totals.port_rates += rate_of(port).value_or(0);
        }
    }
    totals.working +=
        topology.all(Kind::nvme).size() - std::ranges::count_if(topology.all(Kind::nvme), is_dead_controller);
    return totals;
}

/// As the diff reads an ignore, which takes filters that `objects_named` would refuse.
std::vector<Object> named_by(const Topology& topology, const std::string& selector) {
    try {
        return evaluate(topology, selector).objects();
    } catch (const Error&) {
        return {};  // It names what only other nodes have.
    }
}

}  // namespace

Profiler::Profiler(const DiffOptions& rules) : ignores_(rules.ignore) {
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
        // What varies by the moment, such as sleep, decides how other values are judged. A selector may go by a name.
        const bool silent = spec.change == Weight::silent && spec.varies != Varies::by_moment;
        const bool by_boot = spec.varies == Varies::by_boot && (spec.id != AttributeId::name || !has_selectors);
        noise_[bit_of(spec.id)] = silent || by_boot || spec.counter;
        decisive_[bit_of(spec.id)] = spec.change >= Weight::warning && spec.judge == nullptr && rules.ignore.empty();
    }
}

std::uint64_t Profiler::hash_below(Object object, std::uint64_t hash, bool with_cgroup) const {
    const Kind kind = object.kind();
    if (kinds::imported_text.contains(kind) || kind == Kind::edac || (kind == Kind::cgroup && !with_cgroup)) {
        return hash;
    }
    hash = mix(mix(hash, kind), 0);
    for (const Slot& slot : slots_of(object)) {
        const bool telling_name = slot.id == AttributeId::name && !kinds::os_devices.contains(kind);
        if (telling_name || !noise_[bit_of(slot.id)]) {
            hash = mix(hash, slot.id);
            hash = slot.id == AttributeId::memory ? hash : mix_value(hash, slot.value);
        }
    }
    for (const Object child : object.children()) {
        hash = hash_below(child, hash, with_cgroup);
    }
    constexpr std::uint64_t end_of_object = UINT64_MAX;
    return mix(hash, end_of_object);
}

std::uint64_t Profiler::fingerprint(const Topology& topology) const {
    std::uint64_t hash = hash_below(topology.machine(), 0, !sees(topology.machine(), Sight::beyond_cgroup));
    // A selector may go by a host's name or a serial number, which the hash leaves out.
    for (const std::string& selector : ignores_) {
        for (const Object object : named_by(topology, selector)) {
            hash = mix(hash, object.index());
        }
    }
    return hash;
}

Profile Profiler::profile(const Topology& topology) const {
    Profile profile{.fingerprint = fingerprint(topology),
                    .source = mix(0, topology.machine().get(attr::source).value_or("")),
                    .reader_version = reader_version_of(topology.machine()),
                    .totals = totals_of(topology)};
    profile.sight = mix(mix(profile.source, profile.reader_version), topology.all(Kind::net).empty());
    profile.sight = mix(profile.sight, topology.all(Kind::pci).empty());
    for (const Object unread : children_of_kind(topology.machine(), Kind::unread)) {
        profile.sight = mix(profile.sight, unread.get(attr::topic));
    }
    Attributes seen;
    for (const Object object : topology.objects()) {
        for (const Slot& slot : slots_of(object)) {
            const AttributeSpec& spec = spec_of(slot.id);
            seen[bit_of(slot.id)] = spec.change >= Weight::warning || spec.judge != nullptr;
            if (spec.splits_fleets && decisive_[bit_of(slot.id)]) {
                auto& [holders, values] = profile.digests[slot.id];
                holders += mix(mix(0, object.kind()), function_of(object).get(attr::address));
                values += mix_value(0, slot.value);
            }
        }
    }
    profile.coverage = static_cast<int>(seen.count()) - static_cast<int>(topology.all(Kind::unread).size());
    // A filter may hold on this node alone, and what it ignores would be ignored on all that are set against it.
    for (const std::string& selector : ignores_) {
        profile.coverage -= has_filter(selector) && !named_by(topology, selector).empty() ? 1 : 0;
    }
    return profile;
}

bool may_match(const Profile& one, const Profile& other) {
    return one.source != other.source || std::ranges::all_of(one.digests, [&](const auto& own) {
               const auto theirs = other.digests.find(own.first);
               return theirs == other.digests.end() || theirs->second.first != own.second.first ||
                      theirs->second.second == own.second.second;
           });
}

Memory memory_of(const Topology& topology) {
    return mapped(topology.all(Kind::numa), [](Object node) { return node.get(attr::memory); });
}

bool is_near(const Memory& centre, const Memory& memory, const MemoryTolerance& tolerance) {
    for (std::size_t numa = 0; numa < std::min(centre.size(), memory.size()); ++numa) {
        if (centre[numa] && memory[numa] && !tolerance.allows(*centre[numa], *memory[numa])) {
            return false;
        }
    }
    return true;
}

}  // namespace topofile::fleet
