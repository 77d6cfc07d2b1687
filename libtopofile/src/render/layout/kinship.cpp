#include "render/layout/kinship.hpp"

#include "base/hash.hpp"

namespace topofile::drawing {
namespace {

/// Returns true if the part is or holds a GPU.
bool find_kin(const Part& part, std::vector<std::uint64_t>& kin) {
    // Sums, since twins may have their children in another order.
    std::uint64_t of_all = 0;
    std::uint64_t of_gpus = 0;
    bool holds_gpu = false;
    for (const Part* child : part.children) {
        if (find_kin(*child, kin)) {
            holds_gpu = true;
            of_gpus += kin[child->index];
        }
        of_all += kin[child->index];
    }
    kin[part.index] = mix(mix(mix(mix(0, part.form), part.band), part.tone), holds_gpu ? of_gpus : of_all);
    return holds_gpu || part.tone == Tone::gpu;
}

}  // namespace

std::vector<std::uint64_t> kinship_of(const Figure& figure) {
    std::vector<std::uint64_t> kin(figure.parts.size());
    find_kin(figure.page(), kin);
    return kin;
}

}  // namespace topofile::drawing
