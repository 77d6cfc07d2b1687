#include "fleet/host_list.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>
#include <topofile/diagnostics.hpp>

#include "base/text.hpp"

namespace topofile::fleet {
namespace {

constexpr std::size_t most_hosts = 1'000'000;
constexpr std::size_t most_digits = 9;

/// The names that differ only in their number: a prefix, and the width that numbers are padded to.
using Series = std::pair<std::string_view, std::size_t>;

std::string fold_series(const Series& series, const std::set<std::uint64_t>& numbers) {
    const auto& [prefix, width] = series;
    if (numbers.size() <= 1) {
        return numbers.empty() ? std::string(prefix) : fmt::format("{}{:0{}}", prefix, *numbers.begin(), width);
    }
    std::vector<std::string> ranges;
    for (auto number = numbers.begin(); number != numbers.end();) {
        const std::uint64_t first = *number;
        std::uint64_t last = first;
        while (++number != numbers.end() && *number == last + 1) {
            ++last;
        }
        ranges.push_back(first == last ? fmt::format("{:0{}}", first, width)
                                       : fmt::format("{0:0{2}}-{1:0{2}}", first, last, width));
    }
    return fmt::format("{}[{}]", prefix, fmt::join(ranges, ","));
}

[[noreturn]] void refuse(std::string_view list, std::string_view problem) {
    throw Error(ErrorCode::bad_request, fmt::format("host list {}: {}", in_quotes(list), problem));
}

void check_count(std::string_view list, std::uint64_t hosts) {
    if (hosts > most_hosts) {
        refuse(list, fmt::format("more than {} hosts", most_hosts));
    }
}

/// `01-03,7` gives 01, 02, 03 and 7.
std::vector<std::string> expand_ranges(std::string_view ranges, std::string_view list) {
    std::vector<std::string> numbers;
    for (const std::string_view range : split(ranges, ',')) {
        const std::vector<std::string_view> ends = split(range, '-');
        const auto first = ends.empty() ? std::nullopt : parse_unsigned(trim(ends.front()));
        const auto last = ends.empty() ? std::nullopt : parse_unsigned(trim(ends.back()));
        if (!first || !last || ends.size() > 2 || *first > *last) {
            refuse(list, "expected a number or a rising range such as 01-16, found " + in_quotes(range));
        }
        check_count(list, numbers.size() + std::min<std::uint64_t>(*last - *first, most_hosts) + 1);
        for (std::uint64_t step = 0; step <= *last - *first; ++step) {
            numbers.push_back(fmt::format("{:0{}}", *first + step, trim(ends.front()).size()));
        }
    }
    return numbers;
}

std::vector<std::string> each_with_each(const std::vector<std::string>& heads, const std::vector<std::string>& tails) {
    std::vector<std::string> names;
    for (const std::string& head : heads) {
        for (const std::string& tail : tails) {
            names.push_back(head + tail);
        }
    }
    return names;
}

}  // namespace

std::string_view host_prefix(std::string_view host) { return host.substr(0, host.find_last_not_of("0123456789") + 1); }

std::string fold_hosts(std::span<const std::string> hosts) {
    // `node100` belongs with `node099` if there is one, and otherwise with `node99`.
    std::set<Series> padded;
    for (const std::string_view host : hosts) {
        if (const std::string_view prefix = host_prefix(host); host.substr(prefix.size()).starts_with('0')) {
            padded.emplace(prefix, host.size() - prefix.size());
        }
    }
    std::map<Series, std::set<std::uint64_t>> all;
    for (const std::string_view host : hosts) {
        const std::string_view prefix = host_prefix(host);
        const std::string_view digits = host.substr(prefix.size());
        if (prefix.empty() || digits.empty() || digits.size() > most_digits) {
            all.try_emplace({host, 0});
        } else {
            all[{prefix, padded.contains({prefix, digits.size()}) ? digits.size() : 1}].insert(*parse_unsigned(digits));
        }
    }
    std::vector<std::string> parts;
    parts.reserve(all.size());
    for (const auto& [series, numbers] : all) {
        parts.push_back(fold_series(series, numbers));
    }
    return fmt::format("{}", fmt::join(parts, ","));
}

std::vector<std::string> expand_hosts(std::string_view list) {
    std::vector<std::string> hosts;
    std::vector<std::string> partial{""};
    for (std::size_t at = 0; at <= list.size(); ++at) {
        const std::size_t stop = std::min(list.find_first_of("[], \t\r\n", at), list.size());
        partial = each_with_each(partial, {std::string(list.substr(at, stop - at))});
        at = stop;
        const char mark = at < list.size() ? list[at] : ',';
        if (mark == '[' || mark == ']') {
            at = list.find(']', stop + 1);
            if (mark == ']' || at == std::string_view::npos) {
                refuse(list, "its brackets do not pair up");
            }
            const std::vector<std::string> numbers = expand_ranges(list.substr(stop + 1, at - stop - 1), list);
            check_count(list, hosts.size() + partial.size() * numbers.size());
            partial = each_with_each(partial, numbers);
        } else if (!partial.front().empty()) {
            std::ranges::move(partial, std::back_inserter(hosts));
            partial = {""};
        }
    }
    return hosts;
}

}  // namespace topofile::fleet
