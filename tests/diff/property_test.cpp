#include <fmt/format.h>
#include <gmock/gmock.h>
#include <random>
#include <topofile/patch.hpp>

#include "diff/edits.hpp"
#include "model/devices.hpp"
#include "support/random_topology.hpp"

namespace topofile::test {
namespace {

using testing::UnorderedElementsAreArray;

constexpr std::uint64_t seeds = 100;

/// Plants up to one fault of each sort, each in another object, and notes what must be reported.
class Saboteur {
public:
    Saboteur(const Topology& golden, std::uint64_t seed) : golden_(golden), edit_(golden), dice_(seed) {
        std::ranges::copy_if(golden.all(Kind::pci), std::back_inserter(cards_), [](Object function) {
            return role_of(function) != Role::bridge && role_of(function) != Role::cxl_memory;
        });
    }

    std::vector<std::string> plant() {
        for (const auto fault : {&Saboteur::lose_card, &Saboteur::narrow_link, &Saboteur::replace_card,
                                 &Saboteur::unbind_driver, &Saboteur::lose_memory, &Saboteur::lose_core}) {
            if (dice_() % 2 == 0) {
                (this->*fault)();
            }
        }
        return expected_;
    }

    /// Adds what a healthy sibling may have different.
    Topology with_noise() {
        edit_.other_host();
        if (dice_() % 2 == 0) {
            edit_.renumber_cpus([last = golden_.machine().cpus().last()](std::uint32_t cpu) { return last - cpu; });
        }
        return edit_.shift_buses(dice_() % 4).done();
    }

private:
    Object one_of(std::span<const Object> objects) { return objects[dice_() % objects.size()]; }

    void hit_card(std::string_view outcome, const std::function<void(Object)>& fault) {
        if (!cards_.empty()) {
            const Object card = one_of(cards_);
            std::erase(cards_, card);
            fault(card);
            expected_.push_back(fmt::format("{} {}", outcome, card.selector()));
        }
    }

    void lose_card() {
        hit_card("error removed", [&](Object card) { edit_.remove(card.selector()); });
    }
    void narrow_link() {
        hit_card("error changed", [&](Object card) { edit_.train(card.selector(), *card.get(attr::link_speed), 2); });
    }
    void replace_card() {
        hit_card("error changed", [&](Object card) { edit_.of(card).set(attr::pci_device, 0x7777); });
    }
    void unbind_driver() {
        hit_card("warning changed", [&](Object card) { edit_.of(card).set(attr::driver, "vfio-pci"); });
    }
    void lose_memory() {
        const Object node = one_of(golden_.all(Kind::numa));
        edit_.of(node).set(attr::memory, *node.get(attr::memory) / 2);
        expected_.push_back("error changed " + node.selector());
    }
    void lose_core() {
        const Object core = one_of(golden_.all(Kind::core));
        edit_.take_offline(core.cpus());
        expected_.push_back("error removed " + core.selector());
    }

    Topology golden_;
    Edit edit_;
    std::mt19937_64 dice_;
    std::vector<Object> cards_;
    std::vector<std::string> expected_;
};

TEST(DiffProperty, AMachineHasNoChangesFromItself) {
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        const Topology machine = random_topology(seed);
        EXPECT_EQ(report(machine, machine, {.strict = true}), "match: no changes\n") << "seed " << seed;
    }
}

TEST(DiffProperty, EachPlantedFaultIsReportedAndNothingElse) {
    for (std::uint64_t seed = 0; seed < 2 * seeds; ++seed) {
        const Topology golden = random_topology(seed);
        Saboteur saboteur(golden, seed);
        const std::vector<std::string> expected = saboteur.plant();
        const Diff result = diff(golden, saboteur.with_noise());
        EXPECT_THAT(faults(result), UnorderedElementsAreArray(expected)) << "seed " << seed << '\n'
                                                                         << format_report(result, {});
    }
}

TEST(DiffProperty, ChangesBetweenUnrelatedMachinesNameObjectsThatExist) {
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        const Topology golden = random_topology(seed);
        const Topology other = random_topology(seed + 1);
        for (const Change& change : diff(golden, other, {.strict = true}).changes) {
            EXPECT_TRUE((change.kind == ChangeKind::added ? other : golden).find(change.object)) << change.object;
            EXPECT_TRUE(change.new_object.empty() || other.find(change.new_object)) << change.new_object;
        }
    }
}

TEST(DiffProperty, APatchLeadsFromOneToTheOtherAndBack) {
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        const Topology from = random_topology(seed);
        Saboteur saboteur(from, seed);
        saboteur.plant();
        const Topology to = seed % 3 == 0 ? random_topology(seed + 1) : saboteur.with_noise();
        const std::string patch = make_patch(from, to);
        EXPECT_TRUE(apply_patch(from, patch, "p") == to) << "seed " << seed;
        EXPECT_TRUE(apply_patch(to, patch, "p", PatchDirection::reverse) == from) << "seed " << seed;
    }
}

}  // namespace
}  // namespace topofile::test
