#pragma once
#include <vector>

#include "diff/match/matching.hpp"
#include "model/coverage.hpp"
#include "model/devices.hpp"
#include "model/judges.hpp"
#include "model/pci_tree.hpp"

/// The first half of a diff: pairing the objects of two topologies.
namespace topofile::diffing {

/// What matching found out.
struct Match : Matching {
    Match(const Topology& golden, const Topology& other)
        : Matching(golden, other),
          coverage{Coverage(golden), Coverage(other)},
          gpu_nodes_come_and_go((has_gpu_memory_nodes(golden) || has_gpu_memory_nodes(other)) &&
                                !is_power(golden.machine())) {}

    /// True if it has no partner although the other side would hold it.
    [[nodiscard]] bool is_missed(Object object) const {
        return !paired(object) &&
               (object.kind() == Kind::link ? is_missed_link(object)
                                            : coverage[opposite(side_of(object))].would_hold(object) &&
                                                  !lies_past_end(object) && !is_unseen_view(object));
    }
    /// True for a node that MIG, or a GPU that nothing uses, may empty, fill or take away.
    [[nodiscard]] bool follows_gpu(Object node) const { return gpu_nodes_come_and_go && may_be_gpu_memory(node); }
    [[nodiscard]] bool sees(Side side, Sight sight) const { return topofile::sees(topology(side).machine(), sight); }
    [[nodiscard]] bool both_see(Sight sight) const { return sees(Side::golden, sight) && sees(Side::other, sight); }
    [[nodiscard]] bool neither_sees(Sight sight) const {
        return !sees(Side::golden, sight) && !sees(Side::other, sight);
    }

    [[nodiscard]] bool same_source() const {
        return topofile::same_source(topology(Side::golden).machine(), topology(Side::other).machine());
    }

    BothSides<Coverage> coverage;
    bool gpu_nodes_come_and_go;
    /// The cores or, where a side knows of none, the CPUs. Empty if the CPUs cannot be compared.
    BothSides<std::vector<Object>> cores;
    /// The NUMA nodes whose cores were dealt out anew. They have no partners.
    BothSides<std::vector<Object>> redrawn_nodes;
    /// Golden caches, dies and clusters that hold other cores than they did.
    std::vector<Object> regrouped;
    /// Caches over a core whose partner has none of that level.
    BothSides<std::vector<Object>> unanswered_caches;
    /// A side's bridges are invented or left out, so only NUMA nodes tell where a device hangs.
    bool flat_pci = false;

private:
    [[nodiscard]] bool is_missed_link(Object link) const;
    /// True if it would come after the last function of a listing that may be cut off.
    [[nodiscard]] bool lies_past_end(Object object) const;
    [[nodiscard]] bool is_unseen_view(Object object) const;
};

/// All three, in their order.
[[nodiscard]] Match match_of(const Topology& golden, const Topology& other);
/// Packages, NUMA nodes with CPUs, cores, CPUs and caches.
void match_processors(Match& match);
/// Host bridges and PCI functions.
void match_pci(Match& match);
/// Without a class, a switch that lost all its cards looks like a card itself.
void match_emptied_switches(Match& match);
/// The switches of files that have no real bridges, by the cards that they hold.
void match_invented_switches(Match& match);
/// OS devices, and whatever else is found through PCI functions or needs no context.
void match_devices(Match& match);

/// True if a golden PCI function with a partner has another parent now.
[[nodiscard]] bool hangs_elsewhere(const Match& match, Object function);

}  // namespace topofile::diffing
