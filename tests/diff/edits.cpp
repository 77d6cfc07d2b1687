#include "diff/edits.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "model/selector.hpp"
#include "model/values.hpp"
#include "support/support.hpp"

namespace topofile::test {

Edit& Edit::remove(std::string_view selector) {
    at(selector).remove();
    return *this;
}

Edit& Edit::train(std::string_view selector, double speed, std::uint64_t width) {
    for (const Object end : {original_.at(selector), *original_.at(selector).parent()}) {
        of(end).set(attr::link_speed, speed);
        of(end).set(attr::link_width, width);
    }
    return *this;
}

Edit& Edit::plug(std::string_view card, std::string_view port) {
    const Object slot = original_.at(port);
    at(card).move_under(of(slot));
    at(card).set(attr::address, PciAddress{.domain = slot.get(attr::address)->domain,
                                           .bus = static_cast<std::uint8_t>(*slot.get(attr::secondary_bus))});
    return *this;
}

void Edit::map_cpu_sets(const std::function<CpuSet(const CpuSet&)>& map) {
    for (const Object object : original_.objects()) {
        for (const Key<CpuSet> key : {attr::cpus, attr::local_cpus, attr::offline_cpus}) {
            if (const CpuSet* cpus = of(object).find(key)) {
                of(object).set(key, map(*cpus));
            }
        }
    }
}

Edit& Edit::drop_cpus(const CpuSet& cpus) {
    map_cpu_sets([&](const CpuSet& own) { return own - cpus; });
    for (const Object object : original_.objects()) {
        if (kinds::cpu_tree.contains(object.kind()) && cpus.includes(object.cpus())) {
            of(object).remove();
        }
    }
    return *this;
}

Edit& Edit::take_offline(const CpuSet& cpus) {
    drop_cpus(cpus).builder_.machine().set(attr::offline_cpus, cpus);
    return *this;
}

Edit& Edit::remove_last_nodes(std::size_t count) {
    const auto nodes = original_.all(Kind::numa);
    for (const Object node : nodes) {
        std::vector<std::uint64_t> row = *node.get(attr::distances);
        row.resize(nodes.size() - count);
        of(node).set(attr::distances, row);
    }
    for (const Object node : nodes.last(count)) {
        of(node).remove();
    }
    return *this;
}

Edit& Edit::other_host() {
    for (const Object object : original_.objects()) {
        for (const Slot& slot : slots_of(object)) {
            if (const auto* text = std::get_if<std::string>(&slot.value); text && spec_of(slot.id).identifying) {
                of(object).set_value(slot.id, *text + "2");
            }
        }
        if (const std::uint64_t* memory = of(object).find(attr::memory)) {
            of(object).set(attr::memory, *memory - (std::uint64_t{40} << 20));
        }
    }
    return *this;
}

Edit& Edit::renumber_buses(const std::function<std::uint64_t(std::uint64_t)>& renumber) {
    for (const Object object : original_.objects()) {
        const ObjectBuilder copy = of(object);
        for (const auto key : {attr::bus, attr::secondary_bus, attr::subordinate_bus}) {
            if (const std::uint64_t* bus = copy.find(key)) {
                copy.set(key, renumber(*bus));
            }
        }
        if (const PciAddress* old_address = copy.find(attr::address)) {
            PciAddress address = *old_address;
            address.bus = static_cast<std::uint8_t>(renumber(address.bus));
            copy.set(attr::address, address);
        }
    }
    return *this;
}

Edit& Edit::shift_buses(std::uint64_t by) {
    return renumber_buses([by](std::uint64_t bus) { return bus + by; });
}

Edit& Edit::renumber_cpus(const std::function<std::uint32_t(std::uint32_t)>& renumber) {
    map_cpu_sets([&](const CpuSet& own) {
        CpuSet renumbered;
        for (const std::uint32_t cpu : own) {
            renumbered.add(renumber(cpu));
        }
        return renumbered;
    });
    for (const Object cpu : original_.all(Kind::cpu)) {
        of(cpu).set(attr::id, renumber(cpu.cpus().first()));
    }
    return *this;
}

Topology Edit::done() {
    // References are kept as selectors, which the edits may have changed.
    for (const Object object : original_.objects()) {
        for (const Slot& slot : slots_of(object)) {
            const ValueType type = spec_of(slot.id).type;
            if (type == ValueType::reference || type == ValueType::references) {
                of(object).unset(slot.id);
                for (const Object referent : follow_all(object, {slot.id})) {
                    of(object).refer({slot.id}, of(referent));
                }
            }
        }
    }
    Problems problems("edited topology");
    Topology topology = std::move(builder_).build(problems);
    EXPECT_THAT(messages(problems.all()), testing::IsEmpty());
    return topology;
}

const Topology& gpu_node() {
    static const Topology node = open(fixture("gpu-node.xml"));
    return node;
}

std::vector<std::string> faults(const Diff& diff) {
    constexpr std::array kinds{"added", "removed", "moved", "changed"};
    std::vector<std::string> lines;
    for (const Change& change : diff.changes) {
        if (change.severity > Severity::info) {
            lines.push_back(fmt::format("{} {} {}", to_string(change.severity),
                                        kinds.at(static_cast<std::size_t>(change.kind)), change.object));
        }
    }
    return lines;
}

std::vector<std::string> faults(const Topology& golden, const Topology& other, const DiffOptions& options) {
    return faults(diff(golden, other, options));
}

std::string report(const Topology& golden, const Topology& other, const DiffOptions& options) {
    return format_report(diff(golden, other, options), {});
}

}  // namespace topofile::test
