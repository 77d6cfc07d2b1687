#include <algorithm>
#include <gmock/gmock.h>
#include <random>
#include <set>

#include "fleet/host_list.hpp"
#include "support/support.hpp"

namespace topofile::fleet {
namespace {

using testing::ElementsAre;
using testing::EndsWith;

std::string folded(const std::vector<std::string>& hosts) { return fold_hosts(hosts); }

TEST(HostList, RunsFoldAndKeepTheirPadding) {
    EXPECT_EQ(folded({"node003", "node001", "node017", "node002", "login", "gpu7"}), "gpu7,login,node[001-003,017]");
}

TEST(HostList, ARunMayGainADigit) {
    EXPECT_EQ(folded({"n9", "n10", "n11"}), "n[9-11]");
    EXPECT_EQ(folded({"n099", "n100"}), "n[099-100]");
}

TEST(HostList, NamesThatDifferOnlyInPaddingStayApart) {
    EXPECT_EQ(folded({"n1", "n01", "n02", "n2"}), "n[1-2],n[01-02]");
}

TEST(HostList, OnlyANumberAtTheEndIsFolded) {
    EXPECT_EQ(folded({"r1n1", "r1n2", "r2n1", "n1-ib", "n2-ib"}), "n1-ib,n2-ib,r1n[1-2],r2n1");
}

TEST(HostList, ExpandsSeveralBracketsAndSeparators) {
    EXPECT_THAT(expand_hosts("r[1-2]n[09-10]-ib, login\r\ngpu[3,5]"),
                ElementsAre("r1n09-ib", "r1n10-ib", "r2n09-ib", "r2n10-ib", "login", "gpu3", "gpu5"));
}

TEST(HostList, ABrokenOrEndlessListIsRefused) {
    const auto refusal = [](const char* list) { return test::error_of([&] { std::ignore = expand_hosts(list); }); };
    EXPECT_THAT(refusal("n[1-3"), EndsWith("its brackets do not pair up"));
    EXPECT_THAT(refusal("n1]"), EndsWith("its brackets do not pair up"));
    EXPECT_THAT(refusal("n[3-1]"), EndsWith(R"(found "3-1")"));
    EXPECT_THAT(refusal("n[]"), EndsWith(R"(found "")"));
    EXPECT_THAT(refusal("n[0-18446744073709551615]"), EndsWith("more than 1000000 hosts"));
    EXPECT_THAT(refusal("a[1-2000]b[1-2000]"), EndsWith("more than 1000000 hosts"));
}

TEST(HostList, ExpandingUndoesFolding) {
    std::mt19937 random(1);
    for (int round = 0; round < 100; ++round) {
        std::set<std::string> hosts;
        for (int count = 0; count < 60; ++count) {
            hosts.insert(fmt::format("{}{:0{}}", random() % 4 == 0 ? "r1n" : "n", random() % 120, 1 + random() % 3));
        }
        EXPECT_THAT(expand_hosts(folded({hosts.begin(), hosts.end()})), testing::UnorderedElementsAreArray(hosts));
    }
}

}  // namespace
}  // namespace topofile::fleet
