// These run the hwloc that the system has, as the judge of what we write and the author of what we read.
#include <gmock/gmock.h>
#include <topofile/diff.hpp>

#include "format/hwloc_support.hpp"
#include "model/affinity.hpp"
#include "support/random_topology.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view strict_lstopo = "HWLOC_DEBUG_CHECK=1 lstopo-no-graphics --disallowed --whole-io --of xml";

/// The XML that hwloc writes after loading ours, which must be the same with both of its parsers.
std::string through_hwloc(const Topology& topology) {
    const TempDir folder;
    folder.write("ours.xml", written(topology, Format::hwloc2));
    const auto load = [&](int libxml) {
        return shell(fmt::format("HWLOC_LIBXML_IMPORT={} {} --if xml -i ours.xml", libxml, strict_lstopo),
                     folder.path());
    };
    const Outcome built_in = load(0);
    EXPECT_EQ(built_in.status, 0);
    EXPECT_EQ(built_in.err, "");
    EXPECT_EQ(built_in.out, load(1).out);
    return built_in.out;
}

std::vector<std::string> faults_between(const Topology& golden, const Topology& other) {
    std::vector<std::string> faults;
    for (const Change& change : diff(golden, other).changes) {
        if (change.severity != Severity::info) {
            faults.push_back(change.object + ": " + change.message);
        }
    }
    return faults;
}

std::vector<std::string> losses_of(const Topology& topology) {
    Diagnostics losses;
    EXPECT_THAT(serialize(topology, {.format = Format::hwloc2}, losses), HasSubstr("</topology>"));
    return messages(losses);
}

TEST(HwlocWrite, RandomMachinesComeBackFromBothVersions) {
    const std::vector<std::string_view> of_functions{"address", "pci_device", "link_speed", "link_width", "numa_node"};
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        const Topology original = random_topology(seed);
        for (const Format format : {Format::hwloc2, Format::hwloc3}) {
            SCOPED_TRACE(fmt::format("seed {}", seed));
            const Topology back = parsed(written(original, format));
            for (const Kind kind : {Kind::package, Kind::die, Kind::cache, Kind::core, Kind::cpu, Kind::numa,
                                    Kind::dimm, Kind::net, Kind::port, Kind::compute}) {
                EXPECT_EQ(listed(back, kind), listed(original, kind));
            }
            EXPECT_EQ(listed(back, Kind::pci, of_functions), listed(original, Kind::pci, of_functions));
            EXPECT_THAT(faults_between(original, back), IsEmpty());
        }
    }
}

TEST(HwlocWrite, RandomMachinesSurviveHwlocItself) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        const Topology original = random_topology(seed);
        EXPECT_THAT(faults_between(original, parsed(through_hwloc(original))), IsEmpty()) << "seed " << seed;
    }
}

TEST(HwlocWrite, HwlocLoadsOneOfEverything) {
    const Topology back = parsed(through_hwloc(open(fixture("format-1.0/everything.xml"))));
    EXPECT_EQ(back.machine().get(attr::model), "<Rack> \"One\"");
    EXPECT_EQ(back.at("reference"), back.machine());
}

TEST(HwlocWrite, DrivesHwlocCalc) {
    const TempDir folder;
    const Topology node = open(fixture("gpu-node.xml"));
    folder.write("node.xml", written(node, Format::hwloc2));
    for (const Object gpu : {node.gpus().front(), node.gpus().back()}) {
        const Outcome found = shell(
            "HWLOC_XMLFILE=node.xml hwloc-calc -p -I numa pci=" + gpu.get(attr::address)->to_string(), folder.path());
        EXPECT_EQ(found.out, fmt::format("{}\n", *home_node(gpu)->get(attr::id)));
    }
    EXPECT_EQ(shell("HWLOC_XMLFILE=node.xml hwloc-calc -N core all", folder.path()).out, "192\n");
}

TEST(HwlocWrite, ACxlRegionComesBackWithItsTargets) {
    const Topology guest = open(fixture("guests/cxl-ram-switch-4way.tar.xz"));
    const Topology back = parsed(through_hwloc(guest));
    const std::vector<std::string_view> of_regions{"name", "size", "numa_node", "mode", "ways", "granularity"};
    EXPECT_EQ(listed(back, Kind::cxl_region, of_regions), listed(guest, Kind::cxl_region, of_regions));
    EXPECT_EQ(listed(back, Kind::target), listed(guest, Kind::target));
    EXPECT_EQ(listed(back, Kind::numa), listed(guest, Kind::numa));
}

TEST(HwlocWrite, NodesThatShareCpusKeepTheirOwn) {
    const Topology original =
        machine_with(R"(<numa id="0" cpus="" local_cpus="0"/><numa id="1" cpus="0"/><cpu id="0"/>)");
    EXPECT_EQ(listed(parsed(through_hwloc(original)), Kind::numa), listed(original, Kind::numa));
}

TEST(HwlocWrite, UserdataThatNeedsEscapingGoesAsBase64) {
    const Topology original = machine_with(R"(<userdata name="note" value="a&lt;b!"/><cpu id="0"/>)");
    EXPECT_THAT(through_hwloc(original), HasSubstr(R"(length="4" encoding="base64">YTxiIQ==<)"));
}

TEST(HwlocWrite, OneLineSaysWhatIsLost) {
    const Topology topology = machine_with(R"(<numa id="0" cpus="0"/><cpu id="0"/><host_bridge domain="0x0" bus="0x0">
        <pci address="0000:00:01.0" driver="nvme"><nvme name="nvme0"/></pci></host_bridge>)");
    EXPECT_THAT(losses_of(topology), ElementsAre("hwloc XML v2 cannot hold 1 NVMe controller; it holds driver only as "
                                                 "topofile.* infos, which hwloc does not use"));
    EXPECT_THAT(losses_of(open("synthetic:pack:2 [numa] l2:1 core:2 pu:2")), IsEmpty());
}

TEST(HwlocWrite, AMachineWithoutCpusIsGivenSomeAndSaysSo) {
    const Topology topology = machine_with(R"(<numa id="0"/><numa id="1"/>)");
    EXPECT_THAT(losses_of(topology), ElementsAre(HasSubstr("needs CPUs")));
    EXPECT_THAT(listed(parsed(through_hwloc(topology)), Kind::numa, {"cpus"}), ElementsAre("cpus=0", "cpus=1"));
}

TEST(HwlocRead, LstoposV1AndV2OfAMachineMatchOurCapture) {
    const Topology captured = open(made_node());
    for (const char* const flags : {"0", "v1"}) {
        const Outcome made = shell(
            fmt::format("HWLOC_FSROOT=$PWD HWLOC_COMPONENTS=linux,stop {} --export-xml-flags {}", strict_lstopo, flags),
            made_node());
        const Topology read = parsed(made.out);
        EXPECT_EQ(listed(read, Kind::pci, {"address"}), listed(captured, Kind::pci, {"address"}));
        EXPECT_THAT(faults_between(captured, read), IsEmpty()) << flags;
    }
}

}  // namespace
}  // namespace topofile::test
