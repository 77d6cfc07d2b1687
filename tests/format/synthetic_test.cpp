#include <gmock/gmock.h>

#include "format/hwloc_support.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Topology synthetic(const std::string& description) { return open("synthetic:" + description); }

std::string refusal_of_description(const std::string& description) {
    return error_of([&] { static_cast<void>(synthetic(description)); });
}

// Attached nodes state their memory, for which hwloc 2.9 has no default yet.
TEST(Synthetic, GivesTheMachineThatLstopoGives) {
    for (const std::string description : {
             "pack:2 [numa(memory=2GiB)] l3:1(size=20MB) core:2 pu:2",
             "Socket:2 node:2 l2:2 l1d:1 l1i:1 co:1 2",
             "2",
             "2 2 2",
             "2 3 2 2 2",
             "2 2 2 2 2 2 2 2 2",
             "2 [numa(memory=1GB)] 2 2 2",
             "[numa(memory=3GB)] pack:2 [numa(memory=2GB)][numa(memory=1GB)] pu:2",
             "pack:2 [numa(memory=1GB)] [numa(memory=2GB indexes=1,3,0,2)] pu:2",
             "group:2 die:2 l4:1 core:0x2 pu:010",
             "pack:2 core:2(indexes=3,5,7,9) pu:2(indexes=2*4:1*2)",
             "pack:2 core:3 pu:2(indexes=pack:core)",
             "pack:2 numa:2(indexes=pack) pu:2(indexes=numa:pack)",
         }) {
        const Topology theirs = parsed(shell(fmt::format("lstopo-no-graphics -i '{}' --of xml", description)).out);
        const Topology ours = synthetic(description);
        for (const Kind kind : {Kind::package, Kind::die, Kind::core, Kind::cpu, Kind::numa}) {
            const std::vector<std::string_view> facts{"id", "cpus", "local_cpus", "memory"};
            EXPECT_EQ(listed(ours, kind, facts), listed(theirs, kind, facts)) << description;
        }
        const std::vector<std::string_view> of_caches{"level", "cache_type", "cache_size", "line_size", "cpus"};
        EXPECT_EQ(listed(ours, Kind::cache, of_caches), listed(theirs, Kind::cache, of_caches)) << description;
        EXPECT_EQ(ours.all(Kind::group).size(), theirs.all(Kind::group).size()) << description;
    }
}

TEST(Synthetic, ANodeCanHaveACacheInFront) {
    EXPECT_THAT(listed(synthetic("[numa(memorysidecachesize=1MiB)] pu:1"), Kind::memory_cache, {"cache_size"}),
                ElementsAre("cache_size=1048576"));
}

TEST(Synthetic, BlanksAndLetterCaseChangeNothing) {
    EXPECT_TRUE(synthetic(" PACK: 2\t[NUMA(Memory=1gib)]\r\nCore:2  PU:1 ") == synthetic("pack:2 [numa] core:2 pu:1"));
}

TEST(Synthetic, AMistakeIsQuotedWithItsColumn) {
    EXPECT_EQ(refusal_of_description("pack:2 core:4"), R"(synthetic:1:8: "core:4": the last level must be pu)");
    for (const auto& [description, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"", "expected levels"},
             {"rack:2 pu:1", "expected one of the types"},
             {"pack:0 pu:1", "a count of 1 or more"},
             {"pack:2 pack:2 pu:1", "a level of this type already"},
             {"pack:2 2 pu:1", "all but the last need one"},
             {"numa:2 [numa] pu:1", "cannot be combined"},
             {"[numa pu:1", "expected [numa]"},
             {"l2:1(size=big) pu:1", "expected a size"},
             {"l2:1(size=1 pu:1", "closing parenthesis"},
             {"pu:3(indexes=0,1)", "expected 3 indexes"},
             {"pu:2(indexes=1,1)", "expected different indexes"},
             {"pu:4(indexes=1*2:1*2)", "a number of its own"},
         }) {
        EXPECT_THAT(refusal_of_description(description), HasSubstr(message)) << description;
    }
}

TEST(Synthetic, AHugeOneIsRefusedBeforeAnythingIsMade) {
    EXPECT_THAT(refusal_of_description("pack:60000 core:60000 pu:60000"), HasSubstr("the limit is 65536 CPUs"));
    EXPECT_THAT(refusal_of_description("pu:99999999999999999999999"), HasSubstr("the limit is 65536 CPUs"));
    EXPECT_THAT(refusal_of_description("pack:65536 die:1 l5:1 l4:1 l3:1 l2:1 l1:1 core:1 pu:1"), HasSubstr("objects"));
    EXPECT_THAT(refusal_of_description("pu:1(indexes=70000)"), HasSubstr("from 0 to 65535"));
}

}  // namespace
}  // namespace topofile::test
