#include <algorithm>
#include <gtest/gtest.h>

#include "fuzz/targets.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

TEST(Fuzz, TheSeedsOfTheReportsPass) {
    const auto target = std::ranges::find(fuzz::targets(), "ticket", &fuzz::Target::name);
    std::string ticket;
    for (const auto& entry : std::filesystem::directory_iterator(fixture("reports"))) {
        EXPECT_NO_THROW(target->feed(read_text(entry.path()))) << entry.path();
        ticket += read_text(entry.path());
    }
    EXPECT_NO_THROW(target->feed(ticket));
}

/// A finding is `findings/TARGET-what-it-showed`.
TEST(Fuzz, NoFindingComesBack) {
    std::size_t replayed = 0;
    for (const auto& entry : std::filesystem::directory_iterator(source_file("tests/fuzz/findings"))) {
        const std::string name = entry.path().filename();
        const auto target = std::ranges::find(fuzz::targets(), name.substr(0, name.find('-')), &fuzz::Target::name);
        ASSERT_NE(target, fuzz::targets().end()) << name;
        EXPECT_NO_THROW(target->feed(read_text(entry.path()))) << name;
        ++replayed;
    }
    EXPECT_GT(replayed, 0U);
}

}  // namespace
}  // namespace topofile::test
