#pragma once
#include "model/pci_tree.hpp"

namespace topofile {

/// The speed or the width of a link. Each figure is the lesser of what its ends give.
template <class T>
struct LinkFigure {
    std::optional<T> trained;
    std::optional<T> limit;
    /// The device gave both and the port its limit. With less, a shortfall may be an emulator's or the wiring's.
    bool certain = false;
};

struct PcieLink {
    /// The function at the lower end; for a port with nothing below it, that port.
    Object device;
    /// The root or downstream port at the upper end, where the input has one.
    std::optional<Object> port;
    /// In GT/s.
    LinkFigure<double> speed;
    LinkFigure<std::uint64_t> width;
    /// What it carries in one direction, as it is trained now.
    std::optional<double> bytes_per_s;

    /// What it could carry if it trained as well as its ends allow. hwloc gives that as an NVIDIA GPU's own figure.
    [[nodiscard]] std::optional<double> full_bytes_per_s() const;
    /// `Gen5 x16`, or `31.5 GB/s` where the input gives only that. Empty if it is unknown.
    [[nodiscard]] std::string label() const;
    /// The GPU, if it serves one and nothing else, be it through the switch that some GPUs have inside.
    [[nodiscard]] std::optional<Object> sole_gpu() const;
    /// That GPU's P-state, where the input has counters.
    [[nodiscard]] std::optional<std::uint64_t> performance_state() const;
    /// True if it slows down when it is idle, as the link of a GPU or a console does.
    [[nodiscard]] bool may_idle() const;
    /// True if it also gives up lanes then.
    [[nodiscard]] bool may_narrow() const;
    /// True unless it may idle, or where its GPU was busy or is of a sort that has not been seen to.
    [[nodiscard]] bool should_be_at_full_speed() const;
    /// True if idling may explain the speed that it has now. It reads no counter, so a diff or a picture may ask.
    [[nodiscard]] bool may_be_idle() const;
    /// True if one end or its sole GPU was suspended, so that its state says nothing of its health.
    [[nodiscard]] bool is_asleep() const;
};

/// The link above a function; for a root or downstream port, the one below it. A virtual function has that of its
/// physical one.
[[nodiscard]] PcieLink link_of(Object function);
/// What one end alone says that its link carries, for a format that records each end.
[[nodiscard]] std::optional<double> bytes_per_s_at(Object end);
/// True if it fell off the bus, which a capture records as a link with no lanes and no limit, or if its
/// driver has lost it.
[[nodiscard]] bool is_dead(Object function);

/// The lower of two figures, of which either may be unknown.
template <class T>
[[nodiscard]] std::optional<T> narrower(std::optional<T> one, std::optional<T> other) {
    return one && other ? std::min(one, other) : std::max(one, other);
}

/// True if both readings know how the link is trained, and disagree.
template <class T>
[[nodiscard]] bool differ(const LinkFigure<T>& one, const LinkFigure<T>& other) {
    return one.trained && other.trained && one.trained != other.trained;
}

}  // namespace topofile
