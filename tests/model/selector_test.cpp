#include <gmock/gmock.h>

#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"
#include "support/support.hpp"

namespace topofile {
namespace {

using test::error_of;
using testing::EndsWith;

Topology sample() {
    return test::machine_with(R"(
        <numa id="0" cpus="0" distances="10 21"/>
        <numa id="8" cpus="4" distances="22 10"/>
        <package id="36" cpus="0"><core id="0" cpus="0"><cache level="1" cache_type="data" cpus="0"/><cpu id="0"/></core></package>
        <package id="8442" cpus="4"><core id="0" cpus="4"><cpu id="4"/></core></package>
        <host_bridge domain="0" bus="0">
          <pci address="00:02.0" pci_class="0300" pci_vendor="1a03" pci_device="2000"/>
        </host_bridge>
        <host_bridge domain="0" bus="30" numa_node="8">
          <pci address="30:01.0" pci_class="0604">
            <pci address="3b:00.0" pci_class="0302" pci_vendor="10de" device_name="GH100 [H100 PCIe]" link_speed="32" link_width="8"/>
            <pci address="3c:00.0" alias="uplink" pci_class="0207" pci_vendor="15b3" pci_device="1021">
              <net name="core:0"/><rdma name="mlx5_2"><port id="1"/></rdma>
            </pci>
            <pci address="3c:00.1" pci_class="0207" physical_function="pci:0000:3c:00.0"/>
          </pci>
        </host_bridge>)");
}

TEST(Selector, EveryObjectIsFoundByItsOwnSelector) {
    const Topology topology = sample();
    for (const Object object : topology.objects()) {
        EXPECT_EQ(topology.find(object.selector()), object) << object.selector();
    }
}

TEST(Selector, CoresGoByPositionButCpusAndNodesByTheirOsNumber) {
    const Topology topology = sample();
    EXPECT_EQ(topology.at("core:1").cpus().to_string(), "4");
    EXPECT_EQ(topology.at("cpu:4").parent(), topology.at("core:1"));
    EXPECT_EQ(topology.at("NUMA:8").cpus().to_string(), "4");
    EXPECT_FALSE(topology.find("cpu:1"));
}

TEST(Selector, ADeviceHasManyNames) {
    const Topology topology = sample();
    for (const char* const name : {"nic:0", "3C:00.0", "pci:3c:00.0", "uplink"}) {
        EXPECT_EQ(topology.at(name).selector(), "pci:0000:3c:00.0");
    }
    EXPECT_EQ(topology.at("mlx5_2/1").kind(), Kind::port);
}

TEST(Selector, AnErrorSaysWhatExists) {
    const Topology topology = sample();
    EXPECT_EQ(error_of([&] { (void)topology.at("numa:1"); }), "\"numa:1\" names nothing: the machine has numa:0,8");
    EXPECT_THAT(error_of([&] { (void)topology.at("mlx5_3"); }), EndsWith("did you mean \"mlx5_2\"?"));
}

TEST(Roles, AConsoleIsNoGpuAndAVirtualFunctionIsNoNic) {
    const Topology topology = sample();
    EXPECT_THAT(topology.gpus(), testing::ElementsAre(topology.at("3b:00.0")));
    EXPECT_THAT(topology.nics(), testing::ElementsAre(topology.at("3c:00.0")));
}

TEST(Affinity, ADeviceIsWhereItsHostBridgeIs) {
    const Topology topology = sample();
    EXPECT_EQ(near_cpus(topology.at("mlx5_2")).to_string(), "4");
    EXPECT_EQ(home_node(topology.at("gpu:0")), topology.at("numa:8"));
    EXPECT_EQ(near_cpus(topology.at("00:02.0")).to_string(), "0,4");
    EXPECT_EQ(home_node(topology.at("00:02.0")), std::nullopt);
}

TEST(Affinity, DistanceColumnsFollowSparseIds) {
    const Topology topology = sample();
    EXPECT_EQ(numa_distance(topology.at("numa:0"), topology.at("numa:8")), 21U);
    EXPECT_EQ(numa_distance(topology.at("numa:8"), topology.at("numa:0")), 22U);
}

TEST(Describe, ADeviceIsNamedAsPeopleKnowIt) {
    const Topology topology = sample();
    EXPECT_EQ(describe(topology.at("gpu:0")), "NVIDIA H100 PCIe (gpu:0, numa:8)");
    EXPECT_EQ(describe(topology.at("nic:0")), "Mellanox ConnectX-7 (uplink, nic:0, mlx5_2, numa:8)");
    EXPECT_EQ(product_name(test::machine_with(R"(<host_bridge domain="0" bus="0">
                  <pci address="00:01.0" pci_class="0x0207" pci_vendor="0x15b3" pci_device="0x0001"/></host_bridge>)")
                               .at("nic:0")),
              "Mellanox InfiniBand NIC [15b3:0001]");
    EXPECT_EQ(link_of(topology.at("gpu:0")).label(), "Gen5 x8");
}

TEST(Selector, WhatIsPrintedForADeviceLeadsBackToIt) {
    const Topology machine =
        test::machine_with(R"(<dimm size="1024" slot="A1" bank="P0"/><dimm size="1024" slot="A1" bank="P1"/>
        <host_bridge domain="0" bus="0"><pci address="00:01.0" pci_class="0x0604" port_type="root_port">
        <pci address="01:00.0" pci_class="0x0604" port_type="upstream_port" slot="Riser 2"><pci address="02:00.0" pci_class="0x0604">
        <pci address="03:00.0" pci_class="0x0302" uuid="GPU-0a1b"/></pci></pci></pci>
        <pci address="00:02.0" pci_class="0x0207" slot="7"><rdma name="mlx5_0"><port id="1"/></rdma></pci>
        <pci address="00:02.1" pci_class="0x0207" slot="7"/></host_bridge>)");
    for (const char* name : {"GPU-0a1b", "slot:Riser 2", "SLOT:riser 2", "00000000:03:00.0"}) {
        EXPECT_EQ(machine.find(name), machine.at("gpu:0")) << name;
    }
    EXPECT_EQ(machine.find("mlx5_0:1"), machine.at("mlx5_0/1"));
    EXPECT_EQ(machine.find("slot:7"), machine.at("00:02.0"));
    EXPECT_EQ(machine.at("slot:P1/A1").get(attr::bank), "P1");
    EXPECT_THAT(test::error_of([&] { std::ignore = machine.at("slot:A1"); }),
                testing::HasSubstr("put the bank and a slash before it"));
}

}  // namespace
}  // namespace topofile
