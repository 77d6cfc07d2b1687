#include "render/figure/outline.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

namespace topofile::drawing {
namespace {

constexpr std::array<std::string_view, 26> hideable{
    "package", "die",   "cluster",     "group", "cache", "l1",   "l1d",    "l1i",    "l2",
    "l3",      "l4",    "l5",          "core",  "numa",  "dimm", "pci",    "switch", "gpu",
    "nic",     "drive", "accelerator", "cxl",   "other", "link", "legend", "cpu"};

struct DeviceSort {
    Role role = Role::other;
    /// OS devices of these kinds play the role where they have no PCI function, or one of an unusual class.
    KindSet os_kinds;
    Tone tone = Tone::other_device;
    std::string_view word = "other";
};

constexpr std::array<DeviceSort, 7> device_sorts{{
    {.role = Role::gpu, .tone = Tone::gpu, .word = "gpu"},
    {.role = Role::nic, .os_kinds = {Kind::net, Kind::rdma, Kind::cxi}, .tone = Tone::nic, .word = "nic"},
    {.role = Role::drive, .os_kinds = {Kind::block, Kind::nvme, Kind::dax}, .tone = Tone::drive, .word = "drive"},
    {.role = Role::accelerator,
     .os_kinds = {Kind::compute, Kind::accel},
     .tone = Tone::accelerator,
     .word = "accelerator"},
    {.role = Role::cxl_memory, .os_kinds = {Kind::cxl_memdev}, .tone = Tone::cxl, .word = "cxl"},
    {.role = Role::gpu_switch, .tone = Tone::gpu_switch, .word = "switch"},
    {.role = Role::bridge, .tone = Tone::pci_switch, .word = "switch"},
}};

DeviceSort device_sort_of(Object device) {
    const Role role = device.kind() == Kind::cxl_region ? Role::cxl_memory : role_of(device);
    for (const DeviceSort& sort : device_sorts) {
        const auto plays = [&](Object object) { return sort.os_kinds.contains(object.kind()); };
        if (role == Role::other ? plays(device) || std::ranges::any_of(device.children(), plays) : role == sort.role) {
            return sort;
        }
    }
    return {};
}

/// The cores that merely boost a little less than their best siblings are not.
bool is_clearly_slower(Object kind, Object other) {
    const auto lags = [&](Key<std::uint64_t> key) {
        return kind.get(key) && *kind.get(key) < other.get(key).value_or(0) / 10 * 9;
    };
    return kind.get(attr::performance_rank) < other.get(attr::performance_rank) &&
           (kind.get(attr::core_type) != other.get(attr::core_type) || lags(attr::capacity) ||
            lags(attr::max_frequency));
}

bool is_site(const Part& part) {
    return part.form == Form::page || part.tone == Tone::package || part.tone == Tone::domain ||
           (part.tone == Tone::group && !part.children.empty() && part.children.back()->band != Band::compute);
}

}  // namespace

Tone tone_of(const Topology& topology, Object object) {
    switch (object.kind()) {
        case Kind::package:
            return Tone::package;
        case Kind::group:
        case Kind::die:
        case Kind::cluster:
            return Tone::group;
        case Kind::cache:
            return Tone::cache;
        case Kind::core:
        case Kind::cpu: {
            const auto kind = kind_of_core(object);
            const auto outclasses = [&](Object other) { return is_clearly_slower(*kind, other); };
            return kind && std::ranges::any_of(topology.all(Kind::cpu_kind), outclasses) ? Tone::small_core
                                                                                         : Tone::core;
        }
        case Kind::numa:
        case Kind::dimm:
            return Tone::memory;

        case Kind::host_bridge:
            return Tone::host_bridge;
        default:
            return device_sort_of(object).tone;
    }
}

Outliner::Outliner(const Topology& machine, const RenderOptions& chosen, Figure& result)
    : topology(machine), options(chosen), figure(result), marks(machine, chosen) {
    for (const std::string& given : options.hide) {
        const std::string word = to_lower(trim(given));
        if (std::ranges::find(hideable, word) == hideable.end()) {
            throw Error(ErrorCode::bad_request,
                        fmt::format("cannot hide {}; the kinds are {}", in_quotes(given), fmt::join(hideable, ", ")));
        }
        hidden_.push_back(word);
    }
    if (options.view == PictureView::cpu) {
        hidden_.insert(hidden_.end(), {"pci", "link"});
    } else if (options.view == PictureView::io || options.view == PictureView::cxl) {
        hidden_.insert(hidden_.end(), {"cache", "core", "cluster", "die", "dimm"});
    }
    if (options.view == PictureView::cxl) {
        hidden_.insert(hidden_.end(), {"gpu", "nic", "drive", "accelerator", "other", "link"});
    }
    for (const Object object : options.only) {
        selected_.insert(drawn_as(object).index());
    }
    const Object whole = topology.machine();
    figure.add({.form = Form::page, .objects = {whole}, .cpus = &whole.cpus()});
}

Part& Outliner::make(Object object, Band band) {
    const Tone tone = tone_of(topology, object);
    const bool ghost = marks.is_ghost(object);
    const bool always_shown = tone == Tone::gpu || tone == Tone::nic || tone == Tone::accelerator || tone == Tone::cxl;
    const bool named = object.get(attr::alias) || object.get(attr::label);
    return figure.add(
        {.band = band,
         .tone = tone,
         .objects = {object},
         .pinned = ghost || named || marks.singles_out(object) || (always_shown && !is_virtual_function(object)),
         .ghost = ghost});
}

bool Outliner::hides(std::string_view word) const { return std::ranges::find(hidden_, word) != hidden_.end(); }

bool Outliner::hides(Object object) const {
    if (hidden_.empty() || marks.singles_out(object) || is_selected(object)) {
        return false;
    }
    const Kind kind = object.kind();
    if (kind == Kind::cache) {
        return hides("cache") || hides(selector_word(object)) || hides(fmt::format("l{}", *object.get(attr::level)));
    }
    if (kind == Kind::core || kind == Kind::cpu) {
        return hides("core") || hides("cpu");
    }
    if (kinds::cpu_tree.contains(kind) || kind == Kind::numa || kind == Kind::dimm) {
        return hides(to_string(kind));
    }
    const DeviceSort sort = device_sort_of(object);
    return hides("pci") || hides(sort.word) || (sort.role == Role::gpu_switch && hides("gpu"));
}

bool Outliner::singles_out(Object object) const {
    return marks.singles_out(object) || is_selected(object) || object.get(attr::alias) || object.get(attr::label);
}

bool Outliner::is_selected(Object object) const {
    return selected_.contains(object.index()) && !marks.is_ghost(object);
}

bool Outliner::leaves_out_as_double(Object device) const {
    return device.kind() == Kind::compute && device.parent()->kind() == Kind::machine && !topology.gpus().empty() &&
           !options.all_io && !singles_out(device);
}

void Outliner::cover(const CpuSet& cpus, Part& part) {
    if (!cpus.empty() && cpus.last() >= part_of_cpu_.size()) {
        part_of_cpu_.resize(cpus.last() + 1);
    }
    for (const std::uint32_t cpu : cpus) {
        part_of_cpu_[cpu] = &part;
    }
}

Part& Outliner::innermost(const CpuSet& cpus) {
    const CpuSet online = cpus & topology.machine().cpus();
    Part* part = online.empty() || online.first() >= part_of_cpu_.size() ? nullptr : part_of_cpu_[online.first()];
    while (part != nullptr && !part->cpus->includes(online)) {
        part = part->parent;
    }
    return part != nullptr ? *part : figure.page();
}

Part& Outliner::site_near(const CpuSet& cpus) {
    Part* part = &innermost(cpus);
    while (!is_site(*part)) {
        part = part->parent;
    }
    return *part;
}

}  // namespace topofile::drawing
