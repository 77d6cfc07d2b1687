#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/distance.hpp>

#include "format/format_support.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A dump with all that NCCL writes.
constexpr std::string_view dump = R"(<system version="1">
  <cpu numaid="-1" arch="x86_64">
    <pci busid="0000:00:15.0"/>
  </cpu>
  <cpu numaid="1" affinity="00000003,00000030" arch="x86_64" familyid="175" host_hash="0x1f" modelid="17" vendor="AuthenticAMD">
    <pci busid="0000:41:00.0" class="0x060400" vendor="0x1000" device="0xc030" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:43:00.0" class="0x030200" vendor="0x10de" device="0x2330" link_speed="16.0 GT/s PCIe" link_width="8">
        <gpu dev="3" sm="90" gdr="1" rank="0">
          <nvlink target="0000:c5:00.0" count="4" tclass="0x068000"/>
          <nvlink target="fffffff:ffff:ff" count="14" tclass="0x068000"/>
          <c2c bw="44712" count="10"/>
        </gpu>
      </pci>
      <pci busid="0000:44:00.0" class="0x020700" link_speed="" link_width="0">
        <nic>
          <net name="mlx5_0" speed="400000" port="1" guid="0x807060504030201" dev="0"/>
          <net name="mlx5_0" speed="100000" port="2" guid="0x807060504030201" dev="1"/>
        </nic>
      </pci>
      <pcilink target="0000:51:00.0" class="0x060400"/>
    </pci>
    <pci busid="0000:51:00.0" class="0x060400"/>
    <nic>
      <net name="eth0" speed="25000" dev="2" port="0"/>
    </nic>
  </cpu>
</system>
)";

TEST(NcclReader, GivesDevicesTheirSwitchLinkAndCpus) {
    const Topology topology = parsed(std::string(dump));
    const Object gpu = topology.at("nvml3").parent().value();
    EXPECT_EQ(gpu, topology.at("gpu:0"));
    EXPECT_EQ(gpu.parent()->selector(), "pci:0000:41:00.0");
    EXPECT_EQ(gpu.get(attr::link_speed), 16.0);
    EXPECT_EQ(gpu.get(attr::link_width), 8U);
    EXPECT_EQ(near_cpus(gpu).to_string(), "4-5,32-33");
    EXPECT_EQ(topology.at("nvml3").get(attr::gpu_architecture), "sm_90");
    EXPECT_EQ(topology.at("eth0").get(attr::numa_node), 1U);
}

TEST(NcclReader, AnEmptySpeedAndAWidthOfZeroAreUnknown) {
    const Topology topology = parsed(std::string(dump));
    EXPECT_EQ(topology.at("nic:0").get(attr::link_speed), std::nullopt);
    EXPECT_EQ(topology.at("nic:0").get(attr::link_width), std::nullopt);
}

TEST(NcclReader, NetsOfOneNameArePortsOfOneDevice) {
    const Topology topology = parsed(std::string(dump));
    EXPECT_EQ(topology.at("mlx5_0/2").get(attr::rate), 100'000U);
    EXPECT_EQ(topology.at("mlx5_0").get(attr::system_guid), "0102:0304:0506:0708");
}

TEST(NcclReader, AnNvSwitchThatIsOnlyATargetIsLinkedBothWays) {
    const Topology topology = parsed(std::string(dump));
    std::vector<std::string> links;
    for (const Object link : topology.all(Kind::link)) {
        links.push_back(
            fmt::format("{} {} {}", *link.get(attr::from), *link.get(attr::to), link.get(attr::bandwidth).value_or(0)));
    }
    EXPECT_THAT(links,
                testing::IsSupersetOf({"pci:0000:43:00.0 pci:0000:c5:00.0 0", "pci:0000:c5:00.0 pci:0000:43:00.0 0",
                                       "pci:0000:43:00.0 numa:1 447120000000"}));
    EXPECT_EQ(topology.gpus().size(), 1U);
}

TEST(NcclReader, RcclCountsComputeUnitsInSm) {
    const std::string file = R"(<system version="2">
  <cpu numaid="0">
    <pci busid="0000:03:00.0" class="0x120000">
      <gpu dev="0" sm="110" gcn="910"/>
    </pci>
  </cpu>
</system>
)";
    const Topology topology = parsed(file);
    EXPECT_EQ(topology.gpus().size(), 1U);
    EXPECT_EQ(topology.at("rsmi0").get(attr::compute_units), 110U);
    EXPECT_EQ(topology.at("rsmi0").get(attr::gpu_architecture), "gfx90a");
    EXPECT_EQ(written(topology, Format::nccl), file);
}

TEST(NcclReader, ListsEveryProblem) {
    EXPECT_THAT(findings_in(R"(<system version="1">
<cpu numaid="first" affinity="0-3">
<pci busid="3b"/>
<pci busid="0000:3b:00.0" link_speed="fast" link_width="x16" vendor="NVIDIA"/>
<pci busid="0000:3B:00.0"><gpu><nvlink count="2"/></gpu><fpga/></pci>
</cpu></system>)"),
                ElementsAre(HasSubstr("2:6: numaid: expected"), HasSubstr("2:21: affinity: expected"),
                            HasSubstr("3:6: busid: expected"), HasSubstr("4:27: link_speed: expected"),
                            HasSubstr("4:45: link_width: expected"), HasSubstr("4:62: vendor: expected"),
                            "5:1: PCI address 0000:3b:00.0 appears twice", "5:32: <nvlink> has no target",
                            HasSubstr("5:57: NCCL has no element \"fpga\"")));
}

TEST(NcclReader, OnlyTheFirstHostOfAJobIsRead) {
    Diagnostics warnings;
    const Topology topology =
        parse(R"(<system version="1"><cpu numaid="0" host_hash="0x1"><pci busid="0000:01:00.0"/></cpu>
        <cpu numaid="0" host_hash="0x2"><pci busid="0000:01:00.0"/></cpu></system>)",
              "in", warnings);
    EXPECT_EQ(topology.all(Kind::pci).size(), 1U);
    EXPECT_THAT(messages(warnings), ElementsAre(HasSubstr("another host")));
}

TEST(NcclWriter, ADumpComesBackWholeThroughOurXml) {
    Diagnostics losses;
    const Topology topology = parsed(written(parsed(std::string(dump)), Format::xml));
    EXPECT_EQ(serialize(topology, {.format = Format::nccl}, losses), dump);
    EXPECT_THAT(losses, testing::IsEmpty());
}

Topology host() {
    return machine_with(R"(
        <numa id="0" cpus="0" memory="1024"/>
        <package cpus="0" vendor="AuthenticAMD" cpu_family="25" cpu_model_number="17"><cpu id="0"/></package>
        <host_bridge domain="0" bus="0" numa_node="0"><pci address="00:01.0" pci_class="0x0604">
          <pci address="01:00.0" pci_class="0x0604" link_bandwidth="31.507692">
            <pci address="02:00.0" pci_class="0x0604" max_link_speed="16">
              <pci address="03:00.0" pci_class="0x0302" pci_vendor="0x10de" link_speed="2.5" max_link_speed="32" link_width="8"/>
            </pci>
            <pci address="02:01.0" pci_class="0x0604">
              <pci address="04:00.0" pci_class="0x0200"><net name="eth1" rate="100000"/></pci>
              <pci address="04:00.1" pci_class="0x0200" physical_function="04:00.0"/>
            </pci>
            <pci address="02:02.0" pci_class="0x0604"><pci address="05:00.0" pci_class="0x0108"/></pci>
          </pci>
        </pci></host_bridge>
        <link link_type="nvlink" from="03:00.0" to="package:0" bandwidth="75000000000"/>)",
                        R"(source="sysfs" architecture="x86_64")");
}

TEST(NcclWriter, CollapsesSwitchesAndNamesWhatIsLost) {
    Diagnostics losses;
    EXPECT_EQ(serialize(host(), {.format = Format::nccl}, losses), R"(<system version="1">
  <cpu numaid="0" affinity="00000001" arch="x86_64" familyid="175" modelid="17" vendor="AuthenticAMD">
    <pci busid="0000:01:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:03:00.0" class="0x030200" vendor="0x10de" link_speed="16.0 GT/s PCIe" link_width="8">
        <gpu>
          <nvlink count="3" target="0000:03:00.0" tclass="0x068001"/>
        </gpu>
      </pci>
      <pci busid="0000:04:00.0" class="0x020000"/>
    </pci>
  </cpu>
</system>
)");
    EXPECT_THAT(messages(losses), ElementsAre("NCCL XML cannot hold: packages, memory sizes, 2 other PCI functions"));
}

TEST(NcclWriter, ATargetOfUnknownClassIsAnNvSwitch) {
    const Topology topology = machine_with(R"(<host_bridge domain="0" bus="0">
        <pci address="00:01.0" pci_class="0x0302"/><pci address="00:02.0"/></host_bridge>
        <link link_type="nvlink" from="00:01.0" to="00:02.0" bandwidth="40000000000"/>)");
    EXPECT_THAT(written(topology, Format::nccl),
                HasSubstr(R"(<nvlink target="0000:00:02.0" count="2" tclass="0x068000"/>)"));
}

std::string mapped(const Topology& topology, const std::map<std::string, std::string>& pairs) {
    SaveOptions options{.format = Format::nccl};
    for (const auto& [from, to] : pairs) {
        options.bus_map.emplace(PciAddress::parse(from).value(), PciAddress::parse(to).value());
    }
    Diagnostics losses;
    return serialize(topology, options, losses);
}

TEST(NcclWriter, MapsBusIdsInLinksTooAndMaySwapThem) {
    const Topology topology =
        parsed(mapped(parsed(std::string(dump)), {{"41:00.0", "51:00.0"}, {"51:00.0", "41:00.0"}}));
    EXPECT_EQ(topology.at("gpu:0").parent()->selector(), "pci:0000:51:00.0");
    EXPECT_THAT(written(topology, Format::nccl), HasSubstr(R"(<pcilink target="0000:41:00.0")"));
}

TEST(NcclWriter, WritesAVirtualFunctionThatIsMapped) {
    EXPECT_THAT(mapped(host(), {{"04:00.1", "0101:00:00.0"}}),
                HasSubstr(R"(<pci busid="0101:00:00.0" class="0x020000"/>)"));
}

TEST(NcclWriter, RefusesAMapThatDoesNotFit) {
    const auto error = [](const std::map<std::string, std::string>& pairs) {
        return error_of([&] { mapped(host(), pairs); });
    };
    EXPECT_EQ(error({{"05:00.0", "06:00.0"}}), "cannot map 0000:05:00.0: no GPU, NIC or switch has that bus id");
    EXPECT_THAT(error({{"03:00.0", "04:00.0"}}), HasSubstr("0000:04:00.0 would have that bus id too"));
    EXPECT_THAT(error({{"03:00.0", "09:00.0"}, {"04:00.0", "09:00.0"}}),
                HasSubstr("0000:03:00.0 would have that bus id too"));
}

std::string refusal_to_write(std::string_view functions, int version = 1) {
    const Topology topology =
        parsed(fmt::format(R"(<system version="{}"><cpu numaid="0">{}</cpu></system>)", version, functions));
    return error_of([&] { std::ignore = written(topology, Format::nccl); });
}

TEST(NcclWriter, RefusesToPassNcclsLimits) {
    std::string functions;
    for (int bus = 0; bus < 253; ++bus) {
        functions += fmt::format(R"(<pci busid="0000:{:02x}:00.0"/>)", bus);
    }
    EXPECT_EQ(refusal_to_write(functions), "no error");
    EXPECT_THAT(refusal_to_write(functions + R"(<pci busid="0001:00:00.0"/>)"),
                HasSubstr("at most 255 elements, and this machine has 256"));
    const auto with_value = [](std::size_t length) {
        return refusal_to_write(fmt::format(R"(<pci busid="0000:01:00.0" note="{}"/>)", std::string(length, 'x')));
    };
    EXPECT_EQ(with_value(253), "no error");
    EXPECT_THAT(with_value(254), HasSubstr("at most 253 characters"));

    std::string attributes;
    for (int number = 0; number < 16; ++number) {
        attributes += fmt::format(R"( a{}="1")", number);
    }
    EXPECT_THAT(refusal_to_write(fmt::format(R"(<pci busid="0000:01:00.0"{}/>)", attributes)),
                HasSubstr("at most 16 attributes"));
}

std::string cards(int count, std::string_view code, std::string_view inside = "") {
    std::string functions;
    for (int card = 0; card < count; ++card) {
        functions += fmt::format(R"(<pci busid="{:04x}:00:00.0" class="{}">{}</pci>)", card, code, inside);
    }
    return functions;
}

TEST(NcclWriter, LeavesRoomForWhatNcclAddsAndRcclHasMore) {
    EXPECT_EQ(refusal_to_write(cards(126, "0x030200")), "no error");
    EXPECT_THAT(refusal_to_write(cards(127, "0x030200")), HasSubstr("has 129, to which it adds 127"));
    EXPECT_EQ(refusal_to_write(cards(4095, "0x120000", "<gpu/>"), 2), "no error");
    EXPECT_THAT(refusal_to_write(cards(4096, "0x120000", "<gpu/>"), 2), HasSubstr("RCCL reads at most 8192 elements"));
}

TEST(NcclWriter, NodesWithoutDevicesAndLongMasksGiveWay) {
    EXPECT_EQ(written(open("synthetic:numa:300 pu:1"), Format::nccl), "<system version=\"1\"/>\n");
    EXPECT_THAT(written(open("synthetic:numa:2 pu:500"), Format::nccl), HasSubstr(R"(<cpu numaid="1"/>)"));
}

TEST(NcclWriter, ADumpLosesTheNamesBelowAnIncompleteElement) {
    for (const std::string_view needed : {R"( vendor="AuthenticAMD")", R"( link_speed="32.0 GT/s PCIe")"}) {
        Diagnostics losses;
        const std::string text =
            serialize(parsed(replaced(std::string(dump), needed, "")), {.format = Format::nccl}, losses);
        EXPECT_THAT(text, testing::Not(HasSubstr("mlx5_0")));
        EXPECT_EQ(parsed(text).nics().size(), 1U);
        EXPECT_THAT(messages(losses), ElementsAre(HasSubstr("written without a name")));
    }
}

TEST(NcclWriter, AGuestGetsNeitherTheHostsNamesNorItsNumbers) {
    SaveOptions options{.format = Format::nccl};
    options.bus_map.emplace(PciAddress::parse("44:00.0").value(), PciAddress::parse("0101:00:00.0").value());
    Diagnostics losses;
    const std::string text = serialize(parsed(std::string(dump)), options, losses);
    EXPECT_THAT(text, testing::Not(testing::AnyOf(HasSubstr("<net"), HasSubstr(" dev="), HasSubstr(" rank="))));
    EXPECT_THAT(messages(losses), ElementsAre(HasSubstr("keeps the host's bus id, such as 0000:43:00.0")));
}

/// Two GPUs of two partitions each, on NVSwitches that NCCL cannot identify.
std::string partitioned_gpus(std::string_view link) {
    std::string text = "<system version=\"1\">\n  <cpu numaid=\"0\">\n";
    for (int gpu = 0; gpu < 2; ++gpu) {
        text += fmt::format("    <pci busid=\"0000:0{}:00.0\" class=\"0x030200\">\n", gpu);
        for (int part = 0; part < 2; ++part) {
            text +=
                fmt::format("      <gpu dev=\"{}\" sm=\"100\" mlopart=\"{}\">\n        <nvlink {}/>\n      </gpu>\n",
                            gpu, part, link);
        }
        text += "    </pci>\n";
    }
    return text + "  </cpu>\n</system>\n";
}

TEST(NcclReader, EachSpellingOfAHiddenNvSwitchJoinsTheGpus) {
    for (const std::string_view link :
         {R"(target="fffffff:ff:ff.0" count="18" tclass="0x068000")", R"(target="FFFFFFF:FF:FF.0" count="18")",
          R"(target="fffffff:ffff:ff" count="18")"}) {
        const Topology topology = parsed(partitioned_gpus(link));
        const Distance path = distance(topology, topology.at("gpu:0"), topology.at("gpu:1"));
        EXPECT_EQ(path.path, PathClass::nv) << link;
        EXPECT_EQ(path.bytes_per_s, 18 * 50e9) << link;
    }
}

TEST(NcclReader, SeveralGpusInOneFunctionArePartitionsAndComeBackSo) {
    const std::string file = partitioned_gpus(R"(target="fffffff:ffff:ff" count="18" tclass="0x068000")");
    const Topology topology = parsed(file);
    EXPECT_EQ(topology.gpus().size(), 2U);
    EXPECT_EQ(partitions_of(topology.at("gpu:1")).size(), 2U);
    EXPECT_EQ(written(topology, Format::nccl), file);
}

TEST(NcclReader, ADmaControllerWithANicIsANic) {
    const Topology topology = parsed(R"(<system version="1"><cpu numaid="0">
        <pci busid="0000:01:00.0" class="0x080100"><nic><net name="mlx5_0_dma" port="1"/></nic></pci>
        <pci busid="0000:02:00.0" class="0x080100"/></cpu></system>)");
    ASSERT_EQ(topology.nics().size(), 1U);
    EXPECT_EQ(topology.at("nic:0").selector(), "pci:0000:01:00.0");
}

}  // namespace
}  // namespace topofile::test
