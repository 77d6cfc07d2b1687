#include <fmt/format.h>
#include <gmock/gmock.h>

#include "diff/edits.hpp"
#include "support/support.hpp"
#include "support/xml_parts.hpp"

// One of several identical host bridges is lost on a sibling machine, whose buses have other numbers.
namespace topofile::test {
namespace {

using testing::ElementsAre;

/// A host bridge with one root port and one NIC.
struct Twin {
    unsigned bus = 0;
    std::string attributes;
    std::string interface;
    unsigned port = 1;
    unsigned node = 0;
};

Topology machine_of_twins(const std::vector<Twin>& twins) {
    std::string xml = two_sockets();
    for (const Twin& twin : twins) {
        const std::string net = twin.interface.empty() ? "" : fmt::format(R"(<net name="{}"/>)", twin.interface);
        const std::string card = pci(fmt::format("{:02x}:00.0", twin.bus + 1), a_nic, twin.attributes, net);
        xml += host_bridge(twin.bus, fmt::format(R"(numa_node="{}")", twin.node),
                           pci(fmt::format("{:02x}:{:02x}.0", twin.bus, twin.port), a_bridge, "", card));
    }
    return machine_with(xml);
}

/// Of four twins on buses 0x10 to 0x40 the second is lost, and the addresses of the rest suggest the third.
std::vector<std::string> second_lost(const std::function<void(Twin&, unsigned)>& mark) {
    std::vector<Twin> golden{{.bus = 0x10}, {.bus = 0x20}, {.bus = 0x30}, {.bus = 0x40}};
    for (unsigned index = 0; index < golden.size(); ++index) {
        mark(golden[index], index);
    }
    std::vector<Twin> other{golden[0], golden[2], golden[3]};
    other[1].bus = 0x20;
    other[2].bus = 0x44;
    return faults(machine_of_twins(golden), machine_of_twins(other));
}

auto names_the_second() { return ElementsAre("error removed pci:0000:21:00.0"); }

TEST(TwinBridges, SlotNamesAndFirmwareLabelsTellWhichIsLost) {
    for (const std::string_view key : {"slot", "firmware_label"}) {
        EXPECT_THAT(second_lost([&](Twin& twin, unsigned n) { twin.attributes = fmt::format(R"({}="N{}")", key, n); }),
                    names_the_second());
    }
}

TEST(TwinBridges, RootPortNumbersTellWhichIsLost) {
    EXPECT_THAT(second_lost([](Twin& twin, unsigned n) { twin.port = n + 1; }), names_the_second());
}

TEST(TwinBridges, OsNamesThatKeptTheirGapTellWhichIsLost) {
    EXPECT_THAT(second_lost([](Twin& twin, unsigned n) { twin.interface = fmt::format("ib{}", n); }),
                names_the_second());
    EXPECT_THAT(second_lost([](Twin& twin, unsigned n) { twin.interface = fmt::format("ens{}f0", n); }),
                names_the_second());
}

TEST(TwinBridges, NamesThatWereCountedOffAgainDoNotOutweighAddresses) {
    const std::vector<Twin> golden{
        {0x10, R"(slot="0")", "ib0"}, {0x20, R"(slot="0-1")", "ib1"}, {0x30, R"(slot="0-2")", "ib2"}};
    const std::vector<Twin> other{{0x10, R"(slot="0")", "ib0"}, {0x30, R"(slot="0-1")", "ib1"}};
    EXPECT_THAT(faults(machine_of_twins(golden), machine_of_twins(other)), names_the_second());
}

TEST(TwinBridges, AnAddressThatFitsByChanceDoesNotCrossNumaNodes) {
    const std::vector<Twin> golden{{.bus = 0x10}, {.bus = 0x20}, {.bus = 0x30, .node = 1}, {.bus = 0x40, .node = 1}};
    const std::vector<Twin> other{{.bus = 0x08}, {.bus = 0x20, .node = 1}};
    EXPECT_THAT(faults(machine_of_twins(golden), machine_of_twins(other)),
                ElementsAre("error removed pci:0000:21:00.0", "error removed pci:0000:41:00.0"));
}

TEST(TwinBridges, TheirOrderAroundAnUnlikeNeighbourTellsWhichIsLost) {
    const std::vector<Twin> golden{{.bus = 0x10}, {.bus = 0x14, .port = 2}, {.bus = 0x80}};
    const std::vector<Twin> other{{.bus = 0x14, .port = 2}, {.bus = 0x18}};
    EXPECT_THAT(faults(machine_of_twins(golden), machine_of_twins(other)),
                ElementsAre("error removed pci:0000:11:00.0"));
}

TEST(TwinBridges, WithNothingToGoByTheLastIsNamed) {
    EXPECT_THAT(faults(machine_of_twins({{.bus = 0x10}, {.bus = 0x20}}), machine_of_twins({{.bus = 0x18}})),
                names_the_second());
}

}  // namespace
}  // namespace topofile::test
