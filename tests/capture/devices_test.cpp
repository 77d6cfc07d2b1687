#include <fmt/format.h>

#include "capture/invented_machine.hpp"

namespace topofile::test {
namespace {

constexpr const char* first_slot = "pci0000:00/0000:00:01.0";
constexpr const char* second_slot = "pci0000:00/0000:00:02.0";
constexpr const char* kfd_nodes = "sys/devices/virtual/kfd/kfd/topology/nodes";

void add_amd_gpu(const InventedMachine& machine, unsigned bus) {
    machine.add_pci(fmt::format("pci0000:{0:02x}/0000:{0:02x}:00.0", bus), {{"vendor", "0x1002"},
                                                                            {"mem_info_vram_total", "8192"},
                                                                            {"product_name", "Instinct"},
                                                                            {"current_compute_partition", "DPX"}});
}

void add_kfd_node(const InventedMachine& machine, unsigned node, unsigned location, unsigned render_minor = 0) {
    machine.write(
        fmt::format("{}/{}", kfd_nodes, node),
        {{"properties", fmt::format("simd_count 440\nsimd_per_cu 4\ngfx_target_version 90010\nlocation_id {}\n"
                                    "domain 0\ndrm_render_minor {}\nunique_id 255",
                                    location, render_minor)},
         {"mem_banks/0/properties", "heap_type 1\nsize_in_bytes 4096"}});
}

void add_kfd_link(const InventedMachine& machine, unsigned from, unsigned to, unsigned weight, unsigned bandwidth) {
    machine.write(
        fmt::format("{}/{}/io_links/{}", kfd_nodes, from, to),
        {{"properties", fmt::format("type 11\nnode_to {}\nweight {}\nmax_bandwidth {}", to, weight, bandwidth)}});
}

TEST(ClassDevices, ThoseOnUsbAreLeftOut) {
    InventedMachine machine;
    const std::string port = machine.add_pci(first_slot) + "/usb1/1-1/1-1:1.0";
    machine.add_class_device(port, "net", "idrac");
    machine.add_class_device(port + "/host0/target0:0:0/0:0:0:0", "block", "sr0");
    machine.add_class_device(machine.add_pci(second_slot), "net", "usb0");
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::net, "name"), ElementsAre("usb0"));
    EXPECT_THAT(table_of(topology, Kind::block, "name"), IsEmpty());
}

TEST(NetProbe, KeepsHardwareInterfacesUnderTheLastFunctionOfTheirPath) {
    InventedMachine machine;
    machine.add_class_device(machine.add_pci(first_slot) + "/virtio1", "net", "eth0",
                             {{"operstate", "up"}, {"speed", "-1"}});
    machine.add_class_device("sys/devices/platform/soc", "net", "eth1", {{"operstate", "up"}, {"speed", "1000"}});
    machine.add_class_device("sys/devices/virtual", "net", "lo");
    EXPECT_THAT(table_of(machine.capture(), Kind::net, "name parent rate"),
                testing::UnorderedElementsAre("eth0 pci:0000:00:01.0 -", "eth1 machine 1000"));
}

TEST(NetProbe, ReadsSlingshotDevices) {
    InventedMachine machine;
    const std::string card =
        machine.add_pci(first_slot, {{"properties/nid", "0x2c1"}, {"properties/cassini_version", "1.1"}});
    machine.add_class_device(card, "cxi", "cxi0");
    EXPECT_THAT(table_of(machine.capture(), Kind::cxi, "name parent model fabric_address"),
                ElementsAre("cxi0 pci:0000:00:01.0 Cassini 1.1 0x2c1"));
}

TEST(RdmaProbe, APortThatIsDownHasNoRate) {
    InventedMachine machine;
    machine.add_class_device(machine.add_pci(first_slot), "infiniband", "mlx5_0",
                             {{"ports/1/state", "4: ACTIVE"},
                              {"ports/1/rate", "2.5 Gb/sec (1X SDR)"},
                              {"ports/2/state", "1: DOWN"},
                              {"ports/2/rate", "10 Gb/sec (4X SDR)"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::port, "id state rate"), ElementsAre("1 active 2500", "2 down -"));
}

TEST(BlockProbe, SizesCount512BytesWhateverTheSectorAndPartitionsAreSkipped) {
    InventedMachine machine;
    const std::string scsi = machine.add_pci(first_slot) + "/host0/0:0:0:0";
    machine.write(scsi, {{"model", "Disk  "}, {"rev", "SN04"}, {"vendor", "ATA"}});
    machine.write_bytes(scsi + "/vpd_pg80", std::string("\0\x80\0\x05 ZA12", 9));
    machine.add_class_device(scsi, "block", "sda", {{"size", "16"}, {"queue/hw_sector_size", "4096"}});
    machine.add_class_device(scsi, "block", "sda1", {{"size", "8"}, {"partition", "1"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::block, "name size sector_size model firmware serial"),
                ElementsAre("sda 8192 4096 Disk SN04 ZA12"));
}

TEST(BlockProbe, AMultipathNamespaceAppearsOnceUnderItsFirstController) {
    InventedMachine machine;
    const std::string subsystem = "sys/devices/virtual/nvme-subsystem/nvme-subsys4";
    machine.link(subsystem + "/nvme0", machine.add_class_device(machine.add_pci(second_slot), "nvme", "nvme0"));
    const std::string controller =
        machine.add_class_device(machine.add_pci(first_slot), "nvme", "nvme1", {{"dhchap_secret", "hush"}});
    machine.link(subsystem + "/nvme1", controller);
    machine.write(controller + "/nvme4c1n1", {{"hidden", "1"}});
    machine.link("sys/class/block/nvme4c1n1", controller + "/nvme4c1n1");
    machine.write(subsystem + "/nvme4n1", {{"size", "2"}, {"hidden", "0"}});
    machine.link("sys/class/block/nvme4n1", subsystem + "/nvme4n1");
    Diagnostics warnings;
    const CaptureResult result = capture_in_detail({.root = machine.root(), .snapshot = true}, warnings);
    EXPECT_THAT(table_of(result.topology, Kind::block, "name parent size"),
                ElementsAre("nvme4n1 pci:0000:00:01.0 1024"));
    EXPECT_THAT(result.snapshot, Not(HasSubstr("hush")));
}

TEST(GpuProbe, AnAmdGpuHoldsItsPartitionsAndOnlyTheirRenderNodes) {
    InventedMachine machine;
    add_amd_gpu(machine, 0x11);
    machine.add_class_device("sys/devices/pci0000:11/0000:11:00.0", "drm", "renderD128");
    machine.add_class_device("sys/devices/pci0000:11/0000:11:00.0", "drm", "card0-DP-1");
    machine.add_class_device("sys/devices/platform/amdgpu_xcp_0", "drm", "renderD129");
    machine.add_class_device("sys/devices/platform/amdgpu_xcp_1", "drm", "renderD130");
    machine.write(std::string(kfd_nodes) + "/0", {{"properties", "cpu_cores_count 4\nsimd_count 0"}});
    add_kfd_node(machine, 1, 0x1100, 128);
    add_kfd_node(machine, 2, 0x1101, 129);
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::pci, "model gpu_memory partition_mode"), ElementsAre("Instinct 8192 DPX"));
    EXPECT_THAT(
        table_of(topology, Kind::compute, "name compute_units gpu_architecture gpu_memory uuid"),
        ElementsAre("rsmi0 110 gfx90a 4096 GPU-00000000000000ff", "rsmi1 110 gfx90a 4096 GPU-00000000000000ff"));
    EXPECT_THAT(table_of(topology, Kind::drm, "name parent"),
                ElementsAre("renderD128 pci:0000:11:00.0", "renderD129 pci:0000:11:00.0"));
}

TEST(GpuProbe, AmdkfdsOrderAndRenderNodesAreKeptBesideThePciOrder) {
    InventedMachine machine;
    add_amd_gpu(machine, 0x41);
    add_amd_gpu(machine, 0xc1);
    machine.write(std::string(kfd_nodes) + "/0", {{"properties", "simd_count 0"}});
    add_kfd_node(machine, 2, 0xc100, 128);
    add_kfd_node(machine, 9, 0xc101, 129);
    add_kfd_node(machine, 10, 0x4100, 136);
    EXPECT_THAT(
        table_of(machine.capture(), Kind::compute, "name parent kfd_index device_minor"),
        ElementsAre("rsmi0 pci:0000:41:00.0 2 136", "rsmi1 pci:0000:c1:00.0 0 128", "rsmi2 pci:0000:c1:00.0 1 129"));
}

TEST(GpuProbe, NvidiasDeviceMinorSurvivesAnAnonymousSnapshot) {
    const InventedMachine machine;
    machine.add_pci(first_slot, {{"vendor", "0x10de"}});
    machine.write("proc/driver/nvidia/gpus/0000:00:01.0", {{"information", "GPU UUID: \t GPU-01\nDevice Minor: \t 5"}});
    const TempDir folder;
    EXPECT_EQ(shell(fmt::format("topofile capture --root '{}' --anonymize --snapshot s.tar -o a.xml && "
                                "topofile query s.tar 00:01.0 --get device_minor",
                                machine.root().string()),
                    folder.path())
                  .out,
              "5\n");
}

TEST(GpuProbe, OnlyDirectXgmiLinksBetweenTwoGpusCount) {
    InventedMachine machine;
    for (unsigned node = 1; node <= 3; ++node) {
        add_amd_gpu(machine, node);
        add_kfd_node(machine, node, node << 8);
    }
    add_kfd_node(machine, 4, 0x301);
    add_kfd_link(machine, 1, 2, 15, 50000);
    add_kfd_link(machine, 1, 3, 30, 0);
    add_kfd_link(machine, 3, 4, 13, 819200);
    add_kfd_link(machine, 3, 2, 41, 0);
    add_kfd_link(machine, 4, 2, 41, 0);
    EXPECT_THAT(
        table_of(machine.capture(), Kind::link, "link_type from to bandwidth"),
        ElementsAre("xgmi pci:0000:01:00.0 pci:0000:02:00.0 50000000000", "xgmi pci:0000:03:00.0 pci:0000:02:00.0 -"));
}

TEST(GpuProbe, NvidiaProcfsDescribesGpusThatAreAwake) {
    InventedMachine machine;
    machine.add_pci(first_slot);
    machine.add_pci(second_slot, {{"power/runtime_status", "suspended"}});
    machine.add_pci("pci0000:00/0000:00:03.0");
    const std::string information = "Model: \t\t NVIDIA H100\nGPU UUID: \t GPU-12ab\nVideo BIOS: \t 96.00.74";
    machine.write("proc/driver/nvidia/gpus",
                  {{"0000:00:01.0/information", information},
                   {"0000:00:02.0/information", information},
                   {"0000:00:03.0/information", "Model: Unknown\nGPU UUID: GPU-???\nVideo BIOS: ??.??"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::pci, "model uuid firmware"),
                ElementsAre("NVIDIA H100 GPU-12ab 96.00.74", "- - -", "- - -"));
}

TEST(GpuProbe, ANodeOfGpuMemoryIsNearItsGpu) {
    InventedMachine machine;
    machine.add_node(0, "0-1", "10 40 80");
    machine.add_node(1, "2-3", "40 10 80");
    machine.add_node(9, "", "80 80 10");
    machine.add_pci(first_slot, {{"numa_node", "1"}});
    machine.write("proc/driver/nvidia/gpus/0000:00:01.0", {{"numa_status", "Node:  9\nStatus:  online\nSize:  1000"}});
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::numa, "memory_kind local_cpus backed_by"),
                Contains("gpu 2-3 pci:0000:00:01.0"));
    EXPECT_EQ(topology.at("00:01.0").get(attr::gpu_memory), 4096U);
}

TEST(AccelProbe, ReadsAcceleratorsAndDmaChannels) {
    InventedMachine machine;
    machine.add_class_device(machine.add_pci(first_slot), "accel", "accel0");
    machine.add_class_device(machine.add_pci(second_slot), "dma", "dma0chan0");
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::accel, "name parent"), ElementsAre("accel0 pci:0000:00:01.0"));
    EXPECT_THAT(table_of(topology, Kind::device, "name subtype"), ElementsAre("dma0chan0 DMA"));
}

TEST(RdmaProbe, APortWhoseQueryFailsIsUnresponsive) {
    InventedMachine machine;
    const std::string device =
        machine.add_class_device(machine.add_pci("pci0000:00/0000:00:01.0"), "infiniband", "mlx5_0");
    // A folder opens and cannot be read, like a file that gives EIO.
    machine.write(device + "/ports/1/state", {{"x", ""}});
    machine.write(device + "/ports/2", {{"link_layer", "InfiniBand"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::port, "id state"), ElementsAre("1 unresponsive", "2 -"));
}

TEST(BlockProbe, ARemoteDiskHasItsTransport) {
    InventedMachine machine;
    const std::string adapter = machine.add_pci("pci0000:00/0000:00:01.0");
    machine.add_class_device(adapter + "/host0/target0:0:0/0:0:0:0", "block", "sda");
    machine.add_class_device(adapter + "/host1/rport-1:0-2/target1:0:0/1:0:0:0", "block", "sdb");
    machine.add_class_device("sys/devices/platform/host3/session1/target3:0:0/3:0:0:0", "block", "sdc");
    EXPECT_THAT(table_of(machine.capture(), Kind::block, "name transport"),
                testing::UnorderedElementsAre("sda -", "sdb fc", "sdc iscsi"));
}

TEST(AccelProbe, AVectorEngineIsADeviceThatOlderReadersPassedOver) {
    InventedMachine machine;
    machine.add_class_device(machine.add_pci("pci0000:00/0000:00:01.0"), "ve", "ve0");
    EXPECT_THAT(table_of(machine.capture(), Kind::accel, "name subtype parent since_reader"),
                ElementsAre("ve0 VectorEngine pci:0000:00:01.0 1"));
}

TEST(PciProbe, ASleepingCardsLinkIsReadUnlessThatWouldWakeAnything) {
    const auto width_with = [](const std::string& power_state, const std::string& port_status) {
        InventedMachine machine;
        machine.add_pci("pci0000:00/0000:00:01.0", {{"class", "0x060400"}, {"power/runtime_status", port_status}});
        machine.add_pci("pci0000:00/0000:00:01.0/0000:01:00.0", {{"class", "0x030200"},
                                                                 {"power/runtime_status", "suspended"},
                                                                 {"power_state", power_state},
                                                                 {"current_link_width", "8"}});
        return spelled(machine.capture().at("01:00.0"), "link_width");
    };
    EXPECT_EQ(width_with("D3hot", "active"), "8");
    EXPECT_EQ(width_with("D3cold", "active"), "-");
    EXPECT_EQ(width_with("D3hot", "suspended"), "-");
}

}  // namespace
}  // namespace topofile::test
