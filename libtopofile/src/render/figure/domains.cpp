#include "render/figure/domains.hpp"

#include <algorithm>
#include <utility>

namespace topofile::drawing {

Domains::Children::Children(const Part& parent) {
    for (std::size_t place = 0; place < parent.children.size(); ++place) {
        if (const CpuSet* const cpus = parent.children[place]->cpus) {
            add(place, *cpus);
        }
    }
}

void Domains::Children::add(std::size_t place, const CpuSet& cpus) {
    const bool overlaps = std::ranges::any_of(cpus.ranges(), [&](CpuSet::Range range) {
        const auto next = stretches_.lower_bound(range.first);
        return next != stretches_.end() && next->second.first <= range.last;
    });
    if (overlaps) {
        overlapping_.emplace_back(place, &cpus);
        return;
    }
    for (const CpuSet::Range range : cpus.ranges()) {
        stretches_.emplace(range.last, Stretch{.first = range.first, .place = place});
    }
}

void Domains::Children::remove_within(const CpuSet& cpus) {
    for (const CpuSet::Range range : cpus.ranges()) {
        stretches_.erase(stretches_.lower_bound(range.first), stretches_.upper_bound(range.last));
    }
    std::erase_if(overlapping_, [&](const auto& child) { return child.second->intersects(cpus); });
}

std::set<std::size_t> Domains::Children::touching(const CpuSet& cpus) const {
    std::set<std::size_t> places;
    for (const CpuSet::Range range : cpus.ranges()) {
        for (auto next = stretches_.lower_bound(range.first);
             next != stretches_.end() && next->second.first <= range.last; ++next) {
            places.insert(next->second.place);
        }
    }
    for (const auto& [place, own] : overlapping_) {
        if (own->intersects(cpus)) {
            places.insert(place);
        }
    }
    return places;
}

Part* Domains::make(Part& parent, const CpuSet& cpus) {
    Children& children = by_parent_.try_emplace(&parent, parent).first->second;
    const std::set<std::size_t> places = children.touching(cpus);
    if (!std::ranges::all_of(places, [&](std::size_t place) { return cpus.includes(*parent.children[place]->cpus); })) {
        return nullptr;
    }
    Part& domain = outliner_.figure.add({.tone = Tone::domain, .cpus = &cpus, .parent = &parent});
    CpuSet covered;
    for (const std::size_t place : places) {
        domain.adopt(*std::exchange(parent.children[place], nullptr));
        covered |= *domain.children.back()->cpus;
    }
    const std::size_t place = places.empty() ? parent.children.size() : *places.begin();
    (places.empty() ? parent.children.emplace_back() : parent.children[place]) = &domain;
    children.remove_within(cpus);
    children.add(place, cpus);
    outliner_.cover(cpus - covered, domain);
    return &domain;
}

void Domains::close_gaps() {
    for (const auto& [parent, children] : by_parent_) {
        std::erase(parent->children, nullptr);
    }
    by_parent_.clear();
}

}  // namespace topofile::drawing
