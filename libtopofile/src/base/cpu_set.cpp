#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <topofile/cpu_set.hpp>

#include "base/text.hpp"

namespace topofile {
namespace {

using Range = CpuSet::Range;

/// The first range that ends at or after `member`.
const Range* reaching(std::span<const Range> ranges, std::uint32_t member) {
    return std::partition_point(ranges.data(), ranges.data() + ranges.size(),
                                [member](const Range& range) { return range.last < member; });
}

/// Takes a number, and the blanks around it, from the start of the text; `parse_unsigned` wants it cut out first.
bool take_member(std::string_view& text, std::uint32_t& member) {
    text = trim(text);
    const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), member);
    text = trim(text.substr(static_cast<std::size_t>(stop - text.data())));
    return status == std::errc{} && member <= CpuSet::highest;
}

bool take_sign(std::string_view& text, char sign) {
    const bool found = text.starts_with(sign);
    text.remove_prefix(found ? 1 : 0);
    return found;
}

/// Turns any ranges into sorted ones with gaps between them.
void normalize(std::vector<Range>& ranges) {
    if (!std::is_sorted(ranges.begin(), ranges.end())) {
        std::sort(ranges.begin(), ranges.end());
    }
    std::size_t kept = 0;
    for (const Range range : ranges) {
        if (kept > 0 && range.first <= std::uint64_t{ranges[kept - 1].last} + 1) {
            ranges[kept - 1].last = std::max(ranges[kept - 1].last, range.last);
        } else {
            ranges[kept++] = range;
        }
    }
    ranges.resize(kept);
}

}  // namespace

std::optional<CpuSet> CpuSet::parse(std::string_view list) {
    CpuSet set;
    list = trim(list);
    if (list.empty()) {
        return set;
    }
    set.ranges_.reserve(2);  // The usual set: one run of cores, and one of their second threads
    do {
        Range& range = set.ranges_.emplace_back();
        if (!take_member(list, range.first)) {
            return std::nullopt;
        }
        range.last = range.first;
        if (take_sign(list, '-') && (!take_member(list, range.last) || range.last < range.first)) {
            return std::nullopt;
        }
    } while (take_sign(list, ','));
    if (!list.empty()) {
        return std::nullopt;
    }
    normalize(set.ranges_);
    return set;
}

std::string CpuSet::to_string() const {
    std::string text;
    for (const Range& range : ranges_) {
        if (!text.empty()) {
            text += ',';
        }
        text += fmt::format_int(range.first).c_str();
        if (range.last != range.first) {
            text += '-';
            text += fmt::format_int(range.last).c_str();
        }
    }
    return text;
}

void CpuSet::add(std::uint32_t first, std::uint32_t last) {
    const auto from = ranges_.begin() + (reaching(ranges_, first == 0 ? 0 : first - 1) - ranges_.data());
    const auto to =
        std::find_if(from, ranges_.end(), [last](const Range& range) { return range.first > std::uint64_t{last} + 1; });
    if (from == to) {
        ranges_.insert(from, {first, last});
        return;
    }
    *from = {std::min(first, from->first), std::max(last, std::prev(to)->last)};
    ranges_.erase(std::next(from), to);
}

std::size_t CpuSet::size() const {
    std::size_t count = 0;
    for (const Range& range : ranges_) {
        count += std::size_t{range.last - range.first} + 1;
    }
    return count;
}

bool CpuSet::contains(std::uint32_t member) const {
    const Range* const range = reaching(ranges_, member);
    return range != ranges_.data() + ranges_.size() && range->first <= member;
}

bool CpuSet::includes(const CpuSet& other) const {
    return std::all_of(other.ranges_.begin(), other.ranges_.end(), [this](const Range& inner) {
        const Range* const outer = reaching(ranges_, inner.last);
        return outer != ranges_.data() + ranges_.size() && outer->first <= inner.first;
    });
}

bool CpuSet::intersects(const CpuSet& other) const {
    if (other.ranges_.size() > ranges_.size()) {
        return other.intersects(*this);
    }
    return std::any_of(other.ranges_.begin(), other.ranges_.end(), [this](const Range& theirs) {
        const Range* const ours = reaching(ranges_, theirs.first);
        return ours != ranges_.data() + ranges_.size() && ours->first <= theirs.last;
    });
}

CpuSet& CpuSet::operator|=(const CpuSet& other) {
    if (&other != this) {
        for (const Range& range : other.ranges_) {
            add(range.first, range.last);
        }
    }
    return *this;
}

CpuSet CpuSet::operator|(const CpuSet& other) const {
    CpuSet result;
    std::merge(ranges_.begin(), ranges_.end(), other.ranges_.begin(), other.ranges_.end(),
               std::back_inserter(result.ranges_));
    normalize(result.ranges_);
    return result;
}

CpuSet CpuSet::operator&(const CpuSet& other) const {
    if (other.ranges_.size() > ranges_.size()) {
        return other & *this;
    }
    CpuSet result;
    const Range* const stop = ranges_.data() + ranges_.size();
    for (const Range& theirs : other.ranges_) {
        for (const Range* ours = reaching(ranges_, theirs.first); ours != stop && ours->first <= theirs.last; ++ours) {
            result.ranges_.push_back({std::max(ours->first, theirs.first), std::min(ours->last, theirs.last)});
        }
    }
    return result;
}

CpuSet CpuSet::operator-(const CpuSet& other) const {
    CpuSet result;
    const Range* const stop = other.ranges_.data() + other.ranges_.size();
    for (const Range& ours : ranges_) {
        std::uint64_t next = ours.first;
        for (const Range* cut = reaching(other.ranges_, ours.first); cut != stop && cut->first <= ours.last; ++cut) {
            if (cut->first > next) {
                result.ranges_.push_back({static_cast<std::uint32_t>(next), cut->first - 1});
            }
            next = std::uint64_t{cut->last} + 1;
        }
        if (next <= ours.last) {
            result.ranges_.push_back({static_cast<std::uint32_t>(next), ours.last});
        }
    }
    return result;
}

}  // namespace topofile
