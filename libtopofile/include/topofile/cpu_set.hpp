#pragma once
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <topofile/export.h>
#include <vector>

namespace topofile {

/// A set of the OS's CPU numbers, or of NUMA node numbers. It is kept as ranges, so its cost does not depend on how
/// high the numbers are.
class TOPOFILE_API CpuSet {
public:
    /// Both ends belong to the range.
    struct Range {
        std::uint32_t first = 0;
        std::uint32_t last = 0;
        friend auto operator<=>(const Range&, const Range&) = default;
    };

    /// Yields the members in rising order.
    class Iterator {
    public:
        using iterator_category = std::forward_iterator_tag;
        using value_type = std::uint32_t;
        using difference_type = std::ptrdiff_t;
        using pointer = void;
        using reference = std::uint32_t;

        Iterator() = default;
        explicit Iterator(const Range* range) : range_(range) {}
        std::uint32_t operator*() const { return range_->first + step_; }
        Iterator& operator++() {
            if (**this == range_->last) {
                ++range_;
                step_ = 0;
            } else {
                ++step_;
            }
            return *this;
        }
        Iterator operator++(int) {
            const Iterator before = *this;
            ++*this;
            return before;
        }
        bool operator==(const Iterator&) const = default;

    private:
        const Range* range_ = nullptr;
        std::uint32_t step_ = 0;
    };

    /// The highest number that `parse` accepts.
    static constexpr std::uint32_t highest = 65535;

    CpuSet() = default;
    CpuSet(std::uint32_t first, std::uint32_t last) : ranges_{{first, last}} {}

    /// Reads `0-3,8`. Blanks around the parts are allowed, and empty text is the empty set.
    [[nodiscard]] static std::optional<CpuSet> parse(std::string_view list);
    /// Writes `0-3,8`.
    [[nodiscard]] std::string to_string() const;

    void add(std::uint32_t member) { add(member, member); }
    void add(std::uint32_t first, std::uint32_t last);

    [[nodiscard]] bool empty() const { return ranges_.empty(); }
    [[nodiscard]] std::size_t size() const;
    /// The lowest member. The set must not be empty.
    [[nodiscard]] std::uint32_t first() const { return ranges_.front().first; }
    /// The highest member. The set must not be empty.
    [[nodiscard]] std::uint32_t last() const { return ranges_.back().last; }
    [[nodiscard]] bool contains(std::uint32_t member) const;
    [[nodiscard]] bool includes(const CpuSet& other) const;
    [[nodiscard]] bool intersects(const CpuSet& other) const;

    /// Sorted, with a gap between any two.
    [[nodiscard]] std::span<const Range> ranges() const { return ranges_; }
    [[nodiscard]] Iterator begin() const { return Iterator(ranges_.data()); }
    [[nodiscard]] Iterator end() const { return Iterator(ranges_.data() + ranges_.size()); }

    CpuSet& operator|=(const CpuSet& other);
    [[nodiscard]] CpuSet operator|(const CpuSet& other) const;
    [[nodiscard]] CpuSet operator&(const CpuSet& other) const;
    [[nodiscard]] CpuSet operator-(const CpuSet& other) const;
    friend auto operator<=>(const CpuSet&, const CpuSet&) = default;

private:
    std::vector<Range> ranges_;
};

}  // namespace topofile
