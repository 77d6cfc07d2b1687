#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "diff/report/comparison.hpp"
#include "diff/report/wording.hpp"
#include "model/versions.hpp"

namespace topofile::diffing {
namespace {

/// True if what happened to the holder also explains that its devices differ.
bool is_rebuilt(Object before, Object after) {
    return before.kind() == Kind::pci &&
           (is_replaced(before, after) || differ_in(AttributeId::partition_mode, before, after));
}

/// True if the card had a driver, and has none now.
bool lost_its_driver(Object before, Object after) {
    return !before.get(attr::driver).value_or("").empty() && after.get(attr::driver) == "";
}

/// `partner` is that of the device's parent.
Weight weight_of_absence(const Match& match, Object device, Object partner) {
    const bool removed = match.side_of(device) == Side::golden;
    // A module that is not loaded yet makes the nodes, and a login the disk.
    if (device.kind() == Kind::drm || device.get(attr::transport) == "iscsi") {
        return Weight::info;
    }
    // An interface may have gone into a container.
    if (device.kind() == Kind::net) {
        return removed && lost_its_driver(*device.parent(), partner) ? Weight::error : Weight::warning;
    }
    // Windows and decoders are firmware's plans. Another tool may be told to pass over a kind, or a cgroup hide a GPU.
    const bool doubtful =
        !sees(partner, Sight::all_devices) &&
        (device.kind() == Kind::compute || !match.coverage[match.side_of(partner)].lists_any_like(device));
    if (KindSet{Kind::cxl_window, Kind::cxl_decoder}.contains(device.kind()) || doubtful || is_remote_disk(device) ||
        may_be_remote(device)) {
        return Weight::warning;
    }
    // Software makes devices for a card that was there before; it cannot make a disk.
    constexpr KindSet hardware{Kind::block, Kind::cxl_memdev, Kind::memory_cache};
    return removed || hardware.contains(device.kind()) ? Weight::error : Weight::warning;
}

std::size_t partitions_seen(Object gpu) {
    return std::ranges::count_if(gpu.children(), [](Object each) { return each.get(attr::runtime) == "rsmi"; });
}

/// Where both list every device, each partition that came or went is reported as that.
bool counts_partitions(const Match& match, Object before, Object after) {
    return match.both_see(Sight::partitions) && !match.both_see(Sight::all_devices) && partitions_seen(before) > 0 &&
           partitions_seen(after) > 0;
}

/// The devices that one function lost, or gained, are one change, since a driver that fails takes them all.
void report_missed_device(Comparison& comparison, Object device) {
    const Match& match = comparison.match;
    const Object holder = *device.parent();
    const auto partner = match.partner(holder);
    // A decoder that serves a region tells nothing that the region does not.
    if (!partner || is_link_end(*partner) || device.get(attr::region) || is_rebuilt(holder, *partner) ||
        is_virtual_function(holder)) {
        return;
    }
    // Where no interface is left, a container may hide them all, but it unbinds no driver.
    const bool unbound = device.kind() == Kind::net && lost_its_driver(holder, *partner) && !is_unread(*partner, "net");
    if ((!match.is_missed(device) && !unbound) ||
        (device.kind() == Kind::compute && counts_partitions(match, holder, *partner))) {
        return;
    }
    Difference absence = comparison.log.absence(device);
    absence.weight = weight_of_absence(match, device, *partner);
    absence.detail = may_be_remote(device) ? "; it may be on iSCSI, which only a new capture would say" : "";
    if (holder.kind() == Kind::pci || holder.kind() == Kind::cxl_region) {
        absence.what = device.selector() + ' ' + absence.what;
        absence.subject = absence.kind == ChangeKind::removed ? holder : *partner;
        absence.kind = ChangeKind::changed;
        absence.cause = holder.kind() == Kind::pci ? Cause::driver : Cause::product;
    }
    comparison.log.add(std::move(absence));
}

/// A file without `partition_mode` shows the mode in how many devices a GPU's runtime sees.
void report_partitions(Comparison& comparison, Object before, Object after) {
    if (counts_partitions(comparison.match, before, after) && !is_rebuilt(before, after) &&
        partitions_seen(before) != partitions_seen(after)) {
        comparison.log.add(
            {.object = before,
             .weight = Weight::warning,
             .cause = Cause::setting,
             .attribute = AttributeId::partition_mode,
             .what = fmt::format("partitions {} -> {}", partitions_seen(before), partitions_seen(after))});
    }
}

/// In Mbit/s. Only NCCL's files give a Slingshot device a speed, which its reader keeps as an info.
std::optional<std::uint64_t> slingshot_rate(Object device) {
    // No port is this fast: some files give 200 Gb/s as 200000000.
    constexpr std::uint64_t least_in_kilobits = 10'000'000;
    const auto info = std::ranges::find_if(device.children(), [](Object each) {
        return each.kind() == Kind::info && each.get(attr::name) == "nccl.speed";
    });
    const auto speed =
        info == device.children().end() ? std::nullopt : parse_unsigned(info->get(attr::value).value_or(""));
    return speed >= least_in_kilobits ? *speed / 1000 : speed;
}

void report_slingshot_rate(Comparison& comparison, Object before, Object after) {
    const auto from = slingshot_rate(before);
    const auto to = slingshot_rate(after);
    const auto function = enclosing(before, Kind::pci);
    if (!from || !to || from == to || is_rebuilt(*before.parent(), *after.parent())) {
        return;
    }
    comparison.log.add({.object = before,
                        .subject = function,
                        .weight = to < from ? Weight::error : Weight::info,
                        .cause = Cause::port,
                        .attribute = AttributeId::rate,
                        .old_value = std::to_string(*from),
                        .new_value = std::to_string(*to),
                        .what = before.selector() + ' ' + transition(spec_of(AttributeId::rate), *from, *to)});
}

}  // namespace

void report_devices(Comparison& comparison) {
    const Match& match = comparison.match;
    for (const Side side : sides) {
        for (const Object object : match.topology(side).objects()) {
            const auto partner = side == Side::golden ? match.partner(object) : std::nullopt;
            if ((kinds::attached | KindSet{Kind::cxl_window}).contains(object.kind()) && !match.paired(object)) {
                report_missed_device(comparison, object);
            } else if (partner && object.kind() == Kind::pci) {
                report_partitions(comparison, object, *partner);
            } else if (partner && object.kind() == Kind::cxi) {
                report_slingshot_rate(comparison, object, *partner);
            }
        }
    }
}

}  // namespace topofile::diffing
