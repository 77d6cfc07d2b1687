#pragma once
#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "model/devices.hpp"
#include "model/selector.hpp"

/// For the rules that hold an object against others like it.
namespace topofile::health {

/// Equal for two functions of one model of card.
using CardModel = std::array<std::optional<std::uint64_t>, 4>;

inline CardModel model_of(Object function) {
    return {function.get(attr::pci_vendor), function.get(attr::pci_device), function.get(attr::pci_subvendor),
            function.get(attr::pci_subdevice)};
}

/// The one package that holds all of `cpus`, in the machine of `any`.
inline std::optional<Object> package_holding(const CpuSet& cpus, Object any) {
    const auto cpu = cpus.empty() ? std::nullopt : find_cpu(any, cpus.first());
    const auto package = cpu ? enclosing(*cpu, Kind::package) : std::nullopt;
    return package && package->cpus().includes(cpus) ? package : std::nullopt;
}

/// An object, and the figure that it is compared by.
struct Measured {
    Object object;
    std::uint64_t value = 0;
};

template <class Likeness>
using Twins = std::map<Likeness, std::vector<Measured>>;

/// The middle one; of two in the middle the larger, as faults take away.
inline Measured typical_of(std::vector<Measured> twins) {
    std::ranges::stable_sort(twins, {}, &Measured::value);
    return *std::ranges::lower_bound(twins, twins[twins.size() / 2].value, {}, &Measured::value);
}

}  // namespace topofile::health
