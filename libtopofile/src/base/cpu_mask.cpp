#include "base/cpu_mask.hpp"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <vector>

#include "base/text.hpp"

namespace topofile {
namespace {

constexpr unsigned word_bits = 32;

/// Most significant first; at least one.
std::vector<std::uint32_t> mask_words(const CpuSet& cpus) {
    std::vector<std::uint32_t> mask(cpus.empty() ? 1 : cpus.last() / word_bits + 1);
    for (const std::uint32_t cpu : cpus) {
        mask[mask.size() - 1 - cpu / word_bits] |= 1U << cpu % word_bits;
    }
    return mask;
}

bool add_word(CpuSet& cpus, std::string_view text, std::uint64_t base) {
    const auto parsed = parse_hex(trim(text));
    if (!parsed || *parsed > UINT32_MAX || (*parsed != 0 && base > CpuSet::highest)) {
        return false;
    }
    for (std::uint64_t word = *parsed; word != 0;) {
        const auto low = static_cast<unsigned>(std::countr_zero(word));
        const auto high = low + static_cast<unsigned>(std::countr_one(word >> low));
        cpus.add(static_cast<std::uint32_t>(base + low), static_cast<std::uint32_t>(base + high - 1));
        word = word >> high << high;
    }
    return true;
}

}  // namespace

std::optional<CpuSet> parse_mask(std::string_view text) {
    text = trim(text);
    if (text.empty()) {
        return std::nullopt;
    }
    CpuSet cpus;
    for (std::uint64_t base = 0;; base += word_bits) {
        const std::size_t comma = text.rfind(',');
        const std::string_view word = text.substr(comma + 1);
        if (!word.empty() && !add_word(cpus, word, base)) {
            return std::nullopt;
        }
        if (comma == std::string_view::npos) {
            return cpus;
        }
        text = text.substr(0, comma);
    }
}

std::string kernel_mask(const CpuSet& cpus) { return fmt::format("{:08x}", fmt::join(mask_words(cpus), ",")); }

std::string hwloc_mask(const CpuSet& cpus) {
    const std::vector<std::uint32_t> mask = mask_words(cpus);
    std::string text;
    for (const std::uint32_t word : mask) {
        if (word != 0) {
            fmt::format_to(std::back_inserter(text), "0x{:08x}", word);
        }
        text += ',';
    }
    text.pop_back();
    return mask.back() == 0 ? text + "0x0" : text;
}

std::string taskset_mask(const CpuSet& cpus) {
    const std::vector<std::uint32_t> mask = mask_words(cpus);
    return fmt::format("{:#x}{:08x}", mask.front(), fmt::join(mask.begin() + 1, mask.end(), ""));
}

}  // namespace topofile
