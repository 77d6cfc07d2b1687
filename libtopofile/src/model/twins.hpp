#pragma once
#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>

#include "model/attributes.hpp"

/// Twins are pieces of one machine that are the same hardware.
namespace topofile {

/// Equal for two functions of one model of card, however each is faring.
using CardModel = std::array<std::optional<std::uint64_t>, 4>;
[[nodiscard]] CardModel card_model_of(Object function);

/// That of a NIC's RDMA device.
[[nodiscard]] std::optional<std::string_view> board_id_of(Object function);

/// Equal for the same function of one model of card. Boards with one chip may have the same ids and differ in how
/// many functions they have, as the ConnectX that manages an HGX board's NVSwitches does.
using FunctionModel = std::tuple<CardModel, std::uint8_t, std::size_t>;
[[nodiscard]] FunctionModel function_model_of(Object function);

/// True for what a person takes as part of its parent: a core's threads and own caches, or a function's OS devices.
[[nodiscard]] bool is_piece(Object object);
/// Equal for twins that are also in the same state, with their pieces, so that one can be shown for all. A NUMA
/// node's memory and a core's kind are left to `Likeness`.
[[nodiscard]] std::uint64_t makeup_of(Object object);

/// An object, and the figure that it is compared by.
struct Measured {
    Object object;
    std::uint64_t value = 0;
};

template <class Model>
using Twins = std::map<Model, std::vector<Measured>>;

/// The middle one; of two in the middle the larger, as faults take away.
[[nodiscard]] Measured typical_of(std::vector<Measured> twins);

}  // namespace topofile
