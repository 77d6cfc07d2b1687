#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/query.hpp>

#include "base/columns.hpp"
#include "model/describe.hpp"
#include "model/pcie_link.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

Topology with_functions(std::string_view functions) {
    return machine_with(fmt::format(R"(<host_bridge domain="0" bus="0">{}</host_bridge>)", functions));
}

TEST(PcieLink, APortWithoutLanesSaysNothingOfALiveCard) {
    const Topology topology =
        with_functions(R"(<pci address="00:01.0" pci_class="0x0604" link_speed="2.5" link_width="0"
        max_link_speed="2.5"><pci address="01:00.0" link_speed="8" link_width="4" max_link_speed="8" max_link_width="4"/></pci>)");
    const PcieLink link = link_of(topology.at("01:00.0"));
    EXPECT_EQ(link.label(), "Gen3 x4");
    EXPECT_EQ(link.speed.limit, 8.0);
    EXPECT_FALSE(link.speed.certain);
}

TEST(PcieLink, APortHasTheLinkBelowItAndAVirtualFunctionThatOfItsCard) {
    const Topology topology =
        with_functions(R"(<pci address="00:01.0" pci_class="0x0604" link_speed="16" link_width="16">
        <pci address="01:00.0" link_speed="16" link_width="8"/><pci address="01:00.2" physical_function="pci:0000:01:00.0"/></pci>)");
    EXPECT_EQ(link_of(topology.at("00:01.0")).label(), "Gen4 x8");
    EXPECT_EQ(link_of(topology.at("01:00.2")).label(), "Gen4 x8");
}

TEST(PciTree, AGuestsSwitchNeedsNoRootPort) {
    const Topology topology = with_functions(R"(<pci address="00:01.0" pci_class="0x0604">
        <pci address="01:00.0" pci_class="0x0604"/><pci address="01:01.0" pci_class="0x0604"/></pci>)");
    EXPECT_EQ(port_side(topology.at("00:01.0")), PortSide::upstream);
    EXPECT_EQ(port_side(topology.at("01:01.0")), PortSide::downstream);
}

TEST(Devices, ASwitchsManagementEndpointIsNoDrive) {
    const Topology topology =
        with_functions(R"(<pci address="00:01.0" pci_class="0x0107" pci_vendor="0x1000" pci_device="0x00b2"/>
        <pci address="00:02.0" pci_class="0x0107" pci_vendor="0x1000" pci_device="0x00e6"/>)");
    EXPECT_THAT(topology.drives(), testing::ElementsAre(topology.at("00:02.0")));
}

TEST(Devices, AnEmptySlotIsNoModule) {
    const Topology topology =
        machine_with(R"(<dimm slot="A1" vendor="NO DIMM" model="NO DIMM"/><dimm slot="A2" vendor="Unknown"/>
        <dimm slot="A3" vendor="Unknown" model="Unknown" size="1024"/><dimm slot="A4" size="0"/><dimm slot="A5" model="EX16G"/>)");
    EXPECT_EQ(query(topology, std::array{std::string("dimm")}, {.attributes = {"selector,slot"}}),
              "dimm:0\tA3\ndimm:1\tA5\n");
    for (const Object object : topology.objects()) {
        EXPECT_EQ(topology.find(object.selector()), object);
    }
}

TEST(PartLocation, ACardWithoutASlotHasThatOfTheSwitchAboveIt) {
    const Topology topology =
        with_functions(R"(<pci address="00:01.0" slot="BAY 3"><pci address="01:00.0" pci_class="0x0108">
        <nvme name="nvme0" model="EX3840 " serial="S1"/><block name="nvme0n1"/></pci></pci>)");
    for (const std::string_view name : {"01:00.0", "nvme0", "nvme0n1"}) {
        const PartLocation location = location_of(topology.at(name));
        EXPECT_EQ(fmt::format("{}|{}|{}", location.slot, location.serial, location.part_number), "BAY 3|S1|EX3840")
            << name;
    }
}

TEST(Filters, TakeTheUnitsThatOutputHas) {
    const Topology topology = open(fixture("gpu-node.xml"));
    for (const std::string_view test :
         {"rate>=400G", "rate=400 Gb/s", "rate=400000", "link_speed=Gen5", "link_speed=32GT/s", "link_width=x16"}) {
        EXPECT_EQ(select(topology, fmt::format("nic[{}]", test)).size(), 8U) << test;
    }
    EXPECT_TRUE(select(topology, "nic[rate>400G]").empty());
    EXPECT_EQ(error_of([&] { std::ignore = select(topology, "nic[rate>50GB]"); }),
              R"(filter "rate>50GB": expected a number of Mbit/s, found "50GB")");
}

TEST(Columns, LineUpWideLettersAndColours) {
    EXPECT_EQ(aligned({{"左", "a"}, {"\033[1mx\033[0m", "b"}, {"abc", "c"}}), "左   a\n\033[1mx\033[0m    b\nabc  c\n");
}

}  // namespace
}  // namespace topofile::test
