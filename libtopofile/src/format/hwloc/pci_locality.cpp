// hwloc 3's ranges of buses with their CPUs, which it needs for devices that are not in the file.
#include <fmt/format.h>

#include "base/cpu_mask.hpp"
#include "base/text.hpp"
#include "format/hwloc/reading.hpp"
#include "format/hwloc/writing.hpp"

namespace topofile::hwloc {

void read_pci_localities(Reading& reading, pugi::xml_node topology) {
    std::vector<std::string> ranges;
    for (const pugi::xml_node xml : topology.children("pci_locality")) {
        const Element element(xml, reading.problems);
        const auto hex = [&](const char* name) { return parse_hex(element.text(name).value_or("")); };
        const auto cpus = parse_bitmap(element.text("cpuset").value_or("none"));
        if (hex("domain") && hex("bus_min") && hex("bus_max") && cpus) {
            ranges.push_back(fmt::format("{:04x}:{:02x}-{:02x}={}", *hex("domain"), *hex("bus_min"), *hex("bus_max"),
                                         cpus->to_string()));
        } else {
            reading.problems.warn(element.at(),
                                  "a pci_locality needs a domain, bus_min, bus_max and cpuset; this one is left out");
        }
    }
    if (!ranges.empty()) {
        reading.builder.machine().set(attr::pci_locality, fmt::format("{}", fmt::join(ranges, " ")));
    }
}

void write_pci_localities(Writing& writing) {
    for (const std::string_view range : words(writing.topology.machine().get(attr::pci_locality).value_or(""))) {
        std::vector<std::uint64_t> numbers;
        std::string_view rest = range;
        for (const char end : {':', '-', '='}) {
            if (const auto number = parse_hex(rest.substr(0, rest.find(end))); number && rest.find(end) != rest.npos) {
                numbers.push_back(*number);
                rest.remove_prefix(rest.find(end) + 1);
            }
        }
        const auto cpus = CpuSet::parse(rest);
        if (writing.version < 3 || numbers.size() != 3 || !cpus) {
            writing.lost.insert("pci_locality");
            continue;
        }
        writing.out.open("pci_locality");
        writing.out.attribute("domain", fmt::format("{:#x}", numbers[0]));
        writing.out.attribute("bus_min", fmt::format("{:#x}", numbers[1]));
        writing.out.attribute("bus_max", fmt::format("{:#x}", numbers[2]));
        writing.out.attribute("cpuset", hwloc_mask(*cpus));
        writing.out.close();
    }
}

}  // namespace topofile::hwloc
