#include <gmock/gmock.h>

#include "format/format_support.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"
#include "support/random_topology.hpp"

namespace topofile::test {
namespace {

constexpr std::uint64_t seeds = 40;

TEST(RoundTrip, RandomMachinesSurviveXmlAndJson) {
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        const Topology original = random_topology(seed);
        const std::string xml = written(original, Format::xml);
        const Topology from_xml = parsed(xml);
        const Topology from_json = parsed(written(from_xml, Format::json));
        EXPECT_TRUE(from_xml == original) << "seed " << seed;
        EXPECT_TRUE(from_json == original) << "seed " << seed;
        EXPECT_EQ(written(from_json, Format::xml), xml) << "seed " << seed;
    }
}

TEST(RoundTrip, RandomMachinesSurviveEveryCompression) {
    const TempDir folder;
    std::uint64_t seed = 0;
    for (const char* const name : {"a.xml.gz", "a.json.bz2", "a.xml.xz", "a.json.zst"}) {
        const Topology original = random_topology(seed++);
        Diagnostics losses;
        save(original, folder / name, {}, losses);
        EXPECT_TRUE(open(folder / name) == original) << name;
    }
}

/// What NCCL plans with: each GPU's and NIC's switches, CPUs and PCIe link, and the links between GPUs.
std::vector<std::string> fabric_of(const Topology& topology) {
    std::vector<std::string> facts;
    for (const auto devices : {topology.gpus(), topology.nics()}) {
        for (const Object device : devices) {
            std::string fact = device.selector() + " " + link_of(device).label() + " " + near_cpus(device).to_string();
            for (auto above = device.parent(); above; above = above->parent()) {
                fact += above->get(attr::port_type) == "upstream_port" ? " " + above->selector() : "";
            }
            facts.push_back(fact);
        }
    }
    for (const Object link : topology.all(Kind::link)) {
        facts.push_back(fmt::format("{} {} {} {}", *link.get(attr::link_type), *link.get(attr::from),
                                    *link.get(attr::to), *link.get(attr::link_count)));
    }
    std::ranges::sort(facts);
    return facts;
}

TEST(RoundTrip, RandomMachinesKeepTheirFabricInNcclXml) {
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        const Topology original = random_topology(seed);
        const std::string nccl = written(original, Format::nccl);
        const Topology again = parsed(nccl);
        EXPECT_EQ(fabric_of(again), fabric_of(original)) << "seed " << seed;
        EXPECT_EQ(written(parsed(written(again, Format::xml)), Format::nccl), nccl) << "seed " << seed;
    }
}

TEST(RandomTopology, SeedsCoverTheRareKinds) {
    std::set<Kind> seen;
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        const Topology topology = random_topology(seed);
        for (const Object object : topology.objects()) {
            seen.insert(object.kind());
        }
    }
    EXPECT_THAT(seen, testing::IsSupersetOf({Kind::die, Kind::dimm, Kind::link, Kind::cxl_region, Kind::rdma}));
}

}  // namespace
}  // namespace topofile::test
