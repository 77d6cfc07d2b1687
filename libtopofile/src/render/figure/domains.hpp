#pragma once
#include <map>
#include <set>
#include <unordered_map>

#include "render/figure/outline.hpp"

namespace topofile::drawing {

/// Draws the boxes of NUMA domains around parts. One box costs as much as it holds, however many siblings it has.
class Domains {
public:
    explicit Domains(Outliner& outliner) : outliner_(outliner) {}

    /// Draws a box around the children of `parent` that make up `cpus`. Null if one of them lies across its edge.
    /// It leaves null children behind, until `close_gaps`.
    Part* make(Part& parent, const CpuSet& cpus);
    void close_gaps();

private:
    /// Finds the children of one part by their CPUs. A child goes by its place among them.
    class Children {
    public:
        explicit Children(const Part& parent);
        void add(std::size_t place, const CpuSet& cpus);
        /// Forgets those that lie within `cpus`; none may lie across its edge.
        void remove_within(const CpuSet& cpus);
        [[nodiscard]] std::set<std::size_t> touching(const CpuSet& cpus) const;

    private:
        struct Stretch {
            std::uint32_t first = 0;
            std::size_t place = 0;
        };
        /// By their last CPU. They do not overlap.
        std::map<std::uint32_t, Stretch> stretches_;
        /// The few that share CPUs with a sibling, as broken firmware has it.
        std::vector<std::pair<std::size_t, const CpuSet*>> overlapping_;
    };

    Outliner& outliner_;
    std::unordered_map<Part*, Children> by_parent_;
};

}  // namespace topofile::drawing
