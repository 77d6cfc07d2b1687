#include <bitset>
#include <gmock/gmock.h>
#include <random>
#include <topofile/cpu_set.hpp>
#include <topofile/pci_address.hpp>

#include "base/cpu_mask.hpp"

namespace topofile {
namespace {

using Bits = std::bitset<200>;

CpuSet set_of(std::string_view list) { return CpuSet::parse(list).value(); }

Bits bits_of(const CpuSet& set) {
    Bits bits;
    for (const std::uint32_t cpu : set) {
        bits.set(cpu);
    }
    return bits;
}

std::pair<CpuSet, Bits> random_set(std::mt19937& random) {
    CpuSet set;
    Bits bits;
    for (auto ranges = random() % 8; ranges > 0; --ranges) {
        const auto first = static_cast<std::uint32_t>(random() % 160);
        const auto last = static_cast<std::uint32_t>(first + random() % (random() % 2 == 0 ? 2 : 40));
        set.add(first, last);
        for (std::uint32_t cpu = first; cpu <= last; ++cpu) {
            bits.set(cpu);
        }
    }
    return {set, bits};
}

TEST(CpuSet, AListAsTypedIsSortedAndMerged) {
    EXPECT_EQ(set_of(" 8, 0 - 3,2-5 ,6\n").to_string(), "0-6,8");
    EXPECT_TRUE(set_of("\n").empty());
}

TEST(CpuSet, BadListsAreRefused) {
    for (const char* const list : {"3-1", "1,,2", "1,", "-1", "0x3", "1 2", "0-65536", "0-4294967295", "1-2-3"}) {
        EXPECT_FALSE(CpuSet::parse(list)) << list;
    }
}

TEST(CpuSet, OperationsAgreeWithABitset) {
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        const auto [a, a_bits] = random_set(random);
        const auto [b, b_bits] = random_set(random);
        ASSERT_EQ(bits_of(a), a_bits);
        ASSERT_EQ(a.size(), a_bits.count());
        ASSERT_EQ(bits_of(a | b), a_bits | b_bits);
        ASSERT_EQ(bits_of(a & b), a_bits & b_bits);
        ASSERT_EQ(bits_of(a - b), a_bits & ~b_bits);
        ASSERT_EQ(a.includes(b), (b_bits & ~a_bits).none());
        ASSERT_EQ(a.intersects(b), (a_bits & b_bits).any());
        ASSERT_EQ(a.contains(77), a_bits[77]);
        ASSERT_EQ(CpuSet(a) |= b, a | b);
        ASSERT_EQ((a - b) | (a & b), a);
        ASSERT_EQ(set_of(a.to_string()), a);
        ASSERT_EQ(parse_mask(kernel_mask(a)), a);
        ASSERT_EQ(parse_mask(hwloc_mask(a)), a);
    }
}

TEST(CpuMask, EachToolGetsItsOwnSpelling) {
    EXPECT_EQ(kernel_mask(set_of("0-7,64")), "00000001,00000000,000000ff");
    EXPECT_EQ(hwloc_mask(set_of("64")), "0x00000001,,0x0");
    EXPECT_EQ(hwloc_mask({}), "0x0");
    EXPECT_EQ(taskset_mask(set_of("0-7,64")), "0x100000000000000ff");
}

TEST(CpuMask, BadMasksAreRefused) {
    EXPECT_FALSE(parse_mask(""));
    EXPECT_FALSE(parse_mask("fg"));
    EXPECT_FALSE(parse_mask("1ffffffff"));
    EXPECT_EQ(parse_mask("1" + std::string(2047, ',')), set_of("65504"));
    EXPECT_FALSE(parse_mask("1" + std::string(2048, ',')));
}

TEST(PciAddress, TheDomainIsOptionalAndMayBeWide) {
    EXPECT_EQ(PciAddress::parse("3B:1f.7")->to_string(), "0000:3b:1f.7");
    EXPECT_EQ(PciAddress::parse("10000:e1:00.0")->domain, 0x10000U);
}

TEST(PciAddress, OtherTextIsRefused) {
    for (const char* const text :
         {"", "3b", "00.0", "3b:00", "3b:20.0", "3b:00.8", "100:00.0", ":3b:00.0", "0:0:3b:00.0", "0x3b:00.0"}) {
        EXPECT_FALSE(PciAddress::parse(text)) << text;
    }
}

}  // namespace
}  // namespace topofile
