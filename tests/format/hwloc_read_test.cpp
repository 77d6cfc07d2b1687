#include <gmock/gmock.h>

#include "format/hwloc_support.hpp"
#include "model/affinity.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Two packages of one CPU, each with a node. The packages have the gp_index 10 and 11, and the nodes 20 and 21.
struct HwlocFile {
    std::string_view version = "2.0";
    std::string_view root_attributes;
    std::string_view in_root;
    std::string_view in_first_package;
    std::string_view after;

    [[nodiscard]] std::string text() const {
        return fmt::format(R"(<topology version="{}">
<object type="Machine" cpuset="0x3" {}>{}
<object type="Package" os_index="0" cpuset="0x1" gp_index="10">{}
<object type="NUMANode" os_index="0" cpuset="0x1" gp_index="20" local_memory="4096"/>
<object type="PU" os_index="0" cpuset="0x1"/>
</object>
<object type="Package" os_index="1" cpuset="0x2" gp_index="11">
<object type="NUMANode" os_index="1" cpuset="0x2" gp_index="21"/>
<object type="PU" os_index="1" cpuset="0x2"/>
</object>
</object>{}
</topology>)",
                           version, root_attributes, in_root, in_first_package, after);
    }
    [[nodiscard]] Topology read() const { return parsed(text()); }
};

std::string pci_with(std::string_view address, std::string_view ids, std::string_view children = "") {
    return fmt::format(R"(<object type="PCIDev" pci_busid="{}" pci_type="{} [0000:0000] 01">{}</object>)", address, ids,
                       children);
}

std::string host_bridge_with(std::string_view children) {
    return fmt::format(R"(<object type="Bridge" bridge_type="0-1" bridge_pci="0000:[00-0f]">{}</object>)", children);
}

std::string gpu_with(int device, std::string_view children) {
    return pci_with(fmt::format("0000:00:0{}.0", device), "0302 [10de:2330]", children);
}

TEST(HwlocRead, ANodeWithoutASizeBesideOthersHasNoMemory) {
    EXPECT_THAT(listed(HwlocFile().read(), Kind::numa), ElementsAre("id=0 cpus=0 memory=4096", "id=1 cpus=1 memory=0"));
}

TEST(HwlocRead, OrdinaryMemoryHoldsTheCpusAndOtherNodesAreNearThem) {
    const Topology topology =
        HwlocFile{.in_root = R"(<object type="NUMANode" os_index="3" cpuset="0x3"/>)",
                  .in_first_package = R"(<object type="NUMANode" os_index="2" cpuset="0x1" subtype="HBM"/>)"}
            .read();
    EXPECT_THAT(listed(topology, Kind::numa, {"cpus", "local_cpus", "memory_kind"}),
                ElementsAre("cpus=0", "cpus=1", "cpus= memory_kind=hbm local_cpus=0", "cpus= local_cpus=0-1"));
}

TEST(HwlocRead, V1PutsMcdramNearItsSibling) {
    const Topology topology = parsed(R"(<topology><object type="Machine" cpuset="0x1">
      <object type="Group" cpuset="0x1"><info name="Type" value="Cluster"/>
        <object type="NUMANode" os_index="0" cpuset="0x1"><object type="PU" os_index="0" cpuset="0x1"/></object>
        <object type="NUMANode" os_index="1" cpuset="0x0"><info name="Type" value="MCDRAM"/></object>
      </object></object></topology>)");
    EXPECT_THAT(listed(topology, Kind::numa),
                ElementsAre("id=0 cpus=0", "id=1 subtype=MCDRAM cpus= memory_kind=hbm local_cpus=0"));
    EXPECT_THAT(topology.all(Kind::cluster), IsEmpty());
}

TEST(HwlocRead, AV1MachineWithoutNumaGetsOneNode) {
    const Topology topology = parsed(R"(<topology><object type="Machine" cpuset="0x1" local_memory="8192">
      <page_type size="4096" count="2"/><page_type size="2097152" count="0"/>
      <object type="Socket" cpuset="0x1">
      <object type="Cache" cpuset="0x1" depth="2" cache_size="1024" cache_associativity="-1" cache_type="0">
      <object type="PU" os_index="0" cpuset="0x1"/></object></object></object></topology>)");
    EXPECT_THAT(listed(topology, Kind::numa), ElementsAre("id=0 cpus=0 memory=8192 page_sizes=2097152"));
    EXPECT_THAT(listed(topology, Kind::cache),
                ElementsAre("level=2 cache_type=unified cache_size=1024 associativity=0 cpus=0"));
}

TEST(HwlocRead, AbsentCpusAreOfflineUnlessTheCgroupHidThem) {
    const std::string text = HwlocFile{.root_attributes = R"(complete_cpuset="0xf")",
                                       .in_root = R"(<info name="LinuxCgroup" value="/job"/>)"}
                                 .text();
    EXPECT_THAT(listed(parsed(text), Kind::machine, {"offline_cpus"}), ElementsAre("offline_cpus=2-3"));

    const Topology hidden = parsed(replaced(text, R"(gp_index="10")", R"(complete_cpuset="0x5")"));
    EXPECT_THAT(listed(hidden, Kind::machine, {"offline_cpus"}), ElementsAre("offline_cpus=3"));
    EXPECT_THAT(listed(hidden, Kind::unread), ElementsAre("topic=disallowed reason=hwloc left out CPUs 2"));
}

TEST(HwlocRead, APackageKeepsItsPositionWhenItsLowestCpuIsAbsent) {
    const Topology topology = parsed(R"(<topology version="2.0">
        <object type="Machine" cpuset="0x6" complete_cpuset="0x7">
          <object type="NUMANode" os_index="0" cpuset="0x6"/>
          <object type="Package" cpuset="0x4" complete_cpuset="0x5"><object type="PU" os_index="2" cpuset="0x4"/></object>
          <object type="Package" cpuset="0x2" complete_cpuset="0x2"><object type="PU" os_index="1" cpuset="0x2"/></object>
        </object></topology>)");
    EXPECT_THAT(listed(topology, Kind::package, {"cpus"}), ElementsAre("cpus=2", "cpus=1"));
}

TEST(HwlocRead, AllowedSetsBecomeTheCgroup) {
    const HwlocFile file{.root_attributes = R"(allowed_cpuset="0x2" nodeset="0x3" allowed_nodeset="0xf...f")"};
    EXPECT_THAT(listed(file.read(), Kind::cgroup), ElementsAre("allowed_cpus=1 allowed_nodes=0-1"));
}

TEST(HwlocRead, GroupsForLocalityAreDroppedAndOthersKept) {
    const auto groups_with = [](std::string_view attributes, Kind kind) {
        const std::string group = fmt::format(R"(<object type="Group" cpuset="0x1" {}/>)", attributes);
        return HwlocFile{.in_first_package = group}.read().all(kind).size();
    };
    EXPECT_EQ(groups_with(R"(kind="1001")", Kind::group), 0U);
    EXPECT_EQ(groups_with(R"(kind="110" subtype="Book")", Kind::group), 1U);
    EXPECT_EQ(groups_with(R"(kind="222" subtype="Cluster")", Kind::cluster), 1U);
    EXPECT_EQ(groups_with(R"(kind="104")", Kind::die), 1U);
}

TEST(HwlocRead, AGpuIsTheSameInV2AndV3) {
    const std::string v2 = host_bridge_with(gpu_with(1, R"(
      <object type="OSDev" name="cuda0" subtype="CUDA" osdev_type="5">
        <info name="GPUModel" value="H100 "/><info name="CUDAGlobalMemorySize" value="2"/></object>
      <object type="OSDev" name="nvml0" osdev_type="1"><info name="NVIDIAUUID" value="GPU-1"/></object>
      <object type="OSDev" name="card0" osdev_type="1"/>)"));
    std::string v3 = replaced(replaced(v2, R"(value="2")", R"(value="2KiB")"), R"(type="5")", R"(type="12")");
    v3 = replaced(replaced(v3, R"("1"><info)", R"("12"><info)"), R"(osdev_type="1")", R"(osdev_type="4")");

    const Topology topology = HwlocFile{.in_first_package = v2}.read();
    EXPECT_THAT(listed(topology, Kind::compute), ElementsAre("name=cuda0 model=H100 runtime=cuda gpu_memory=2048",
                                                             "name=nvml0 runtime=nvml uuid=GPU-1"));
    EXPECT_THAT(listed(topology, Kind::drm), ElementsAre("name=card0"));
    EXPECT_EQ(home_node(topology.at("gpu:0")), topology.at("numa:0"));
    EXPECT_TRUE(topology == (HwlocFile{.version = "3.0", .in_first_package = v3}.read()));
}

TEST(HwlocRead, AnAmdUuidTakesRocmsFormAndZerosAreNone) {
    const std::string gpu = gpu_with(1, R"(
      <object type="OSDev" name="rsmi0" osdev_type="1"><info name="AMDUUID" value="00ab"/></object>
      <object type="OSDev" name="rsmi1" osdev_type="1"><info name="AMDUUID" value="0000"/></object>)");
    EXPECT_THAT(listed(HwlocFile{.in_root = gpu}.read(), Kind::compute, {"uuid"}), ElementsAre("uuid=GPU-00ab", ""));
}

TEST(HwlocRead, InfiniBandPortsGetTheirState) {
    const std::string card = pci_with("0000:3B:00.0", "0207 [15B3:1021]", R"(
      <object type="OSDev" name="mlx5_0" osdev_type="3"><info name="Port1State" value="4"/>
      <info name="Port1LID" value="0x2a"/><info name="Port2State" value="1"/></object>)");
    const Topology topology = HwlocFile{.in_root = card}.read();
    EXPECT_THAT(listed(topology, Kind::port), ElementsAre("id=1 state=active fabric_address=0x2a", "id=2 state=down"));
    EXPECT_EQ(topology.at("mlx5_0").parent()->parent()->selector(), "host_bridge:0000:3b");
}

TEST(HwlocRead, AVirtualFunctionCountsAsANicOnlyWithoutItsPhysicalOne) {
    const std::string physical = pci_with("0000:00:01.0", "0200 [15b3:1021]");
    const std::string slice = pci_with("0000:00:01.1", "0200 [15b3:101e]");
    const Topology host = HwlocFile{.in_root = host_bridge_with(physical + slice)}.read();
    EXPECT_EQ(host.at("00:01.1").get(attr::physical_function), "pci:0000:00:01.0");
    EXPECT_EQ(host.nics().size(), 1U);
    EXPECT_EQ(HwlocFile{.in_root = host_bridge_with(slice)}.read().nics().size(), 1U);
}

TEST(HwlocRead, AnNvLinkMatrixBecomesLinksBetweenFunctionsAndPackages) {
    const std::string gpus = gpu_with(1, R"(<object type="OSDev" name="nvml0" osdev_type="1" gp_index="30"/>)") +
                             gpu_with(2, R"(<object type="OSDev" name="nvml1" osdev_type="1" gp_index="31"/>)");
    const HwlocFile file{.in_root = gpus, .after = R"(<distances2hetero nbobjs="3" kind="25" name="NVLinkBandwidth">
        <indexes>OSDev:30 OSDev:31 Package:10</indexes>
        <u64values>1000000 50000 25000  50000 1000000 0  0 0 0</u64values></distances2hetero>)"};
    EXPECT_THAT(listed(file.read(), Kind::link, {"from", "to", "bandwidth"}),
                ElementsAre("from=pci:0000:00:01.0 to=pci:0000:00:02.0 bandwidth=50000000000",
                            "from=pci:0000:00:01.0 to=package:0 bandwidth=25000000000",
                            "from=pci:0000:00:02.0 to=pci:0000:00:01.0 bandwidth=50000000000"));
    EXPECT_THAT(file.read().all(Kind::matrix), IsEmpty());
}

constexpr std::string_view unsorted_distances = R"(
<distances2 type="NUMANode" nbobjs="2" kind="5" indexing="os">
<indexes length="4">1 0 </indexes><u64values length="12">11 21 22 10 </u64values></distances2>)";

TEST(HwlocRead, NumaDistancesAreSortedById) {
    EXPECT_THAT(listed(HwlocFile{.after = unsorted_distances}.read(), Kind::numa, {"distances"}),
                ElementsAre("distances=10 22", "distances=21 11"));
}

TEST(HwlocRead, MemoryAttributesOfOneInitiatorShareAnObject) {
    const auto attribute = [](std::string_view name, int value) {
        return fmt::format(R"(<memattr name="{}" flags="5"><memattr_value target_obj_type="NUMANode"
            target_obj_gp_index="21" value="{}" initiator_cpuset="0x1"/></memattr>)",
                           name, value);
    };
    const std::string all = attribute("Bandwidth", 3) + attribute("ReadBandwidth", 4) + attribute("WriteBandwidth", 2) +
                            attribute("Stream", 7);
    EXPECT_THAT(listed(HwlocFile{.after = all}.read(), Kind::access),
                ElementsAre("initiator_cpus=0 read_bandwidth=4194304 write_bandwidth=2097152",
                            "name=Stream initiator_cpus=0 figure=7 hwloc_flags=5"));
}

TEST(HwlocRead, DaxInfosBecomeACxlRegion) {
    const std::string cards = pci_with("0000:0d:00.0", "0502 [8086:0d93]") +
                              pci_with("0000:0e:00.0", "0502 [8086:0d93]", R"(<object type="OSDev" name="mem0"
        subtype="CXLMem" osdev_type="0"><info name="CXLRAMSize" value="1"/></object>)");
    const Topology topology = HwlocFile{.in_root = cards, .in_first_package = R"(
      <object type="NUMANode" os_index="2" cpuset="0x1"><info name="DAXDevice" value="dax3.0"/>
      <info name="DAXType" value="SPM"/><info name="DAXParent" value="root0/decoder0.0/region3/dax_region3"/>
      <info name="CXLDevice" value="0000:0e:00.0,0000:0d:00.0"/></object>)"}
                                  .read();
    EXPECT_THAT(listed(topology, Kind::cxl_region),
                ElementsAre("name=region3 numa_node=2 mode=ram ways=2 online=true"));
    EXPECT_THAT(listed(topology, Kind::target), ElementsAre("position=0 to=mem0", "position=1 to=pci:0000:0d:00.0"));
    EXPECT_THAT(listed(topology, Kind::cxl_memdev), ElementsAre("name=mem0 ram_size=1024 pmem_size=0"));
    EXPECT_EQ(topology.at("numa:2").get(attr::memory_kind), "cxl");
    EXPECT_TRUE(topology.at("numa:2").cpus().empty());
}

TEST(HwlocRead, V3TiersAndGlobalInfosReachTheirObjects) {
    const Topology topology = HwlocFile{.version = "3.0", .after = R"(<info name="HostName" value="n1"/>
        <memtier kinds="1" nodeset="0x2"/><memtier kinds="2" nodeset="0x1"/>)"}
                                  .read();
    EXPECT_EQ(topology.machine().get(attr::host_name), "n1");
    EXPECT_THAT(listed(topology, Kind::numa, {"memory_kind", "memory_tier"}),
                ElementsAre("memory_kind=dram memory_tier=1", "memory_kind=hbm memory_tier=0"));
}

TEST(HwlocRead, CpuKindsAreRankedFromZero) {
    const HwlocFile file{.after = R"(
        <cpukind cpuset="0x1" forced_efficiency="1024"><info name="CoreType" value="IntelCore"/></cpukind>
        <cpukind cpuset="0x2" forced_efficiency="400"><info name="CoreType" value="IntelAtom"/></cpukind>)"};
    EXPECT_THAT(listed(file.read(), Kind::cpu_kind), ElementsAre("cpus=0 core_type=performance performance_rank=1",
                                                                 "cpus=1 core_type=efficiency performance_rank=0"));
}

TEST(HwlocRead, ModulesInfosAndUserdataAreKept) {
    const Topology topology = HwlocFile{.in_root = R"(<info name="Rack" value="7"/><info name="Rack" value="8"/>
        <userdata name="app" length="2" encoding="base64">aGk=</userdata>
        <object type="Misc" subtype="MemoryModule"><info name="DeviceLocation" value="A1"/>
        <info name="Size" value="16"/><info name="Type" value="DDR5"/></object>)"}
                                  .read();
    EXPECT_THAT(listed(topology, Kind::info), ElementsAre("name=Rack value=7", "name=Rack value=8"));
    EXPECT_THAT(listed(topology, Kind::userdata), ElementsAre("name=app encoding=base64 value=aGk="));
    EXPECT_THAT(listed(topology, Kind::dimm), ElementsAre("size=16384 slot=A1 technology=DDR5"));
}

TEST(HwlocRead, CommentsOrderQuotesAndCaseChangeNothing) {
    const std::string clean =
        HwlocFile{.in_first_package = pci_with("0000:3b:00.0", "0207 [15b3:1021]"), .after = unsorted_distances}.text();
    std::string saved = replaced(clean, R"(type="PU" os_index="0")", R"(os_index='0' type='pu')");
    saved = replaced(replaced(saved, "<object", "<!-- a note --><object"), "11 21", "11<!-- far -->\n 21");
    saved = replaced(replaced(replaced(saved, "0x", "0X"), "3b", "3B"), "\n", "\r\n");
    EXPECT_TRUE(parsed(saved) == parsed(clean));
}

TEST(HwlocValidate, EveryBadValueIsNamedWhereItStands) {
    std::string text = replaced(HwlocFile().text(), R"(local_memory="4096")", R"(local_memory="128GB")");
    text = replaced(text, R"(cpuset="0x2" gp_index="11")", R"(cpuset="0x2" nodeset="1-2")");
    EXPECT_THAT(findings_in(text), ElementsAre(R"(4:65: local_memory: expected a whole number, found "128GB")",
                                               HasSubstr("7:50: nodeset: expected a bitmap")));
    EXPECT_THAT(refusal_of(text), HasSubstr("in:4:65: local_memory"));
}

TEST(HwlocValidate, BrokenPciValuesAreNamed) {
    const HwlocFile file{.in_root = R"(<object type="PCIDev" pci_busid="3b"/>
        <object type="PCIDev" pci_busid="0000:01:00.0" pci_type="0200 8086" pci_link_speed="fast"/>
        <object type="Bridge" bridge_type="0-1" bridge_pci="0000:[00-100]"/><object type="Rack"/>)"};
    EXPECT_THAT(findings_in(file.text()),
                ElementsAre(HasSubstr("pci_busid: expected"), HasSubstr("pci_type: expected"),
                            HasSubstr("pci_link_speed: expected"), HasSubstr("bridge_pci: expected"),
                            HasSubstr("type: expected one of hwloc's object types")));
}

TEST(HwlocValidate, ContradictionsAreFound) {
    const std::string sound = HwlocFile{.after = unsorted_distances}.text();
    EXPECT_THAT(findings_in(sound), IsEmpty());
    EXPECT_THAT(findings_in(replaced(sound, R"(nbobjs="2")", R"(nbobjs="3")")),
                ElementsAre(HasSubstr("nbobjs=3 has 2 objects and 4 values")));
    EXPECT_THAT(findings_in(replaced(sound, ">1 0 <", ">7 0 <")), ElementsAre(HasSubstr("no object has the index 7")));
    EXPECT_THAT(findings_in(replaced(sound, R"("PU" os_index="1" cpuset="0x2")", R"("PU" os_index="1" cpuset="0x3")")),
                ElementsAre(HasSubstr("the PU with os_index 1 has a cpuset of CPUs \"0-1\"")));
    EXPECT_THAT(findings_in(HwlocFile{.in_first_package = R"(<object type="Core" cpuset="0x2"/>)"}.text()),
                ElementsAre(HasSubstr("the core has CPUs 1 that its package lacks")));
}

TEST(HwlocValidate, AMisspeltAttributeDrawsAHint) {
    EXPECT_THAT(findings_in(replaced(HwlocFile().text(), "local_memory", "local_memroy")),
                ElementsAre(HasSubstr(R"(unknown attribute "local_memroy"; did you mean "local_memory"?)")));
}

TEST(HwlocValidate, TooManyMatricesAreRefused) {
    std::string matrices;
    for (int count = 0; count < 257; ++count) {
        matrices += unsorted_distances;
    }
    EXPECT_THAT(refusal_of(HwlocFile{.after = matrices}.text()), HasSubstr("the limit of 256 distance matrices"));
}

TEST(HwlocValidate, ANewerFormatIsRefused) {
    EXPECT_THAT(refusal_of(HwlocFile{.version = "4.0"}.text()), HasSubstr("hwloc XML version 4.0"));
}

}  // namespace
}  // namespace topofile::test
