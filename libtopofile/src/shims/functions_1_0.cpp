// The symbols of 1.0.0 whose structs have grown. Each copies its arguments and its result, and calls today's function.
#include <algorithm>

#include "shims/structs_1_0.hpp"

namespace topofile {
namespace {

template <class T>
concept Old = requires { typename T::Grown; };

/// Turns an old struct into its successor or the reverse, and likewise a list of them.
template <class To, class From>
To as(const From& from) {
    if constexpr (std::is_same_v<To, From>) {
        return from;
    } else if constexpr (Old<To> || Old<From>) {
        using Listed = std::conditional_t<Old<To>, To, From>;
        using Fields = decltype(Listed::fields(std::declval<To&>()));
        // A struct grows only at its end.
        return [&]<std::size_t... field>(std::index_sequence<field...>) {
            return To{as<std::remove_reference_t<std::tuple_element_t<field, Fields>>>(
                std::get<field>(Listed::fields(from)))...};
        }(std::make_index_sequence<std::tuple_size_v<Fields>>());
    } else {
        To list;
        list.reserve(from.size());
        for (const auto& item : from) {
            list.push_back(as<typename To::value_type>(item));
        }
        return list;
    }
}

template <Old T>
auto grown(const T& old) {
    return as<typename T::Grown>(old);
}

template <Old T>
auto grown(std::span<const T> old) {
    return as<std::vector<typename T::Grown>>(old);
}

}  // namespace

TOPOFILE_API Topology capture(const CaptureOptions& options, Diagnostics& warnings) {
    return abi2::capture(grown(options), warnings);
}

TOPOFILE_API CaptureResult capture_in_detail(const CaptureOptions& options, Diagnostics& warnings) {
    return as<CaptureResult>(abi2::capture_in_detail(grown(options), warnings));
}

TOPOFILE_API Health check(const Topology& topology, const CheckOptions& options) {
    return as<Health>(abi2::check(topology, grown(options)));
}

bool Health::fails(Severity level) const { return grown(*this).fails(level); }

TOPOFILE_API Diff diff(const Topology& golden, const Topology& other, const DiffOptions& options) {
    return as<Diff>(abi2::diff(golden, other, grown(options)));
}

bool Diff::matches(Severity fail_on) const { return grown(*this).matches(fail_on); }

TOPOFILE_API Fleet group_fleet(const std::vector<std::string>& paths, const FleetOptions& options) {
    return as<Fleet>(abi2::group_fleet(paths, grown(options)));
}

bool Fleet::fails(Severity level) const { return grown(*this).fails(level); }

std::string Fleet::odd_hosts(Severity level) const { return grown(*this).odd_hosts(level); }

TOPOFILE_API std::string format_report(const Health& health, const ReportOptions& options) {
    return abi2::format_report(grown(health), grown(options));
}

TOPOFILE_API std::string format_report(const Diff& diff, const ReportOptions& options) {
    return abi2::format_report(grown(diff), grown(options));
}

TOPOFILE_API std::string format_report(const Fleet& fleet, const ReportOptions& options) {
    return abi2::format_report(grown(fleet), grown(options));
}

TOPOFILE_API Distance distance(const Topology& topology, Object from, Object to) {
    return as<Distance>(abi2::distance(topology, from, to));
}

TOPOFILE_API std::vector<Distance> nearest(const Topology& topology, Object from, Neighbor sort) {
    return as<std::vector<Distance>>(abi2::nearest(topology, from, sort));
}

TOPOFILE_API std::vector<Distance> nearest_to_each(const Topology& topology, std::span<const Object> objects,
                                                   Neighbor sort) {
    return as<std::vector<Distance>>(abi2::nearest_to_each(topology, objects, sort));
}

TOPOFILE_API std::string format_distance(const Distance& distance, const DistanceOptions& options) {
    return abi2::format_distance(grown(distance), grown(options));
}

TOPOFILE_API std::string format_nearest(std::span<const Distance> ranking, const DistanceOptions& options) {
    return abi2::format_nearest(grown(ranking), grown(options));
}

TOPOFILE_API std::string format_nearest_to_each(std::span<const Distance> paths, const DistanceOptions& options) {
    return abi2::format_nearest_to_each(grown(paths), grown(options));
}

TOPOFILE_API std::string format_matrix(const Topology& topology, std::span<const Object> objects,
                                       const DistanceOptions& options) {
    return abi2::format_matrix(topology, objects, grown(options));
}

TOPOFILE_API std::string serialize(const Topology& topology, const SaveOptions& options, Diagnostics& losses) {
    return abi2::serialize(topology, grown(options), losses);
}

TOPOFILE_API void save(const Topology& topology, const std::filesystem::path& file, const SaveOptions& options,
                       Diagnostics& losses) {
    abi2::save(topology, file, grown(options), losses);
}

TOPOFILE_API std::vector<Rank> place(const Topology& topology, const PlaceOptions& options) {
    return as<std::vector<Rank>>(abi2::place(topology, grown(options)));
}

TOPOFILE_API std::string format_plan(const Topology& topology, std::span<const Rank> ranks, const PlanOptions& options,
                                     Diagnostics& notes) {
    return abi2::format_plan(topology, grown(ranks), grown(options), notes);
}

TOPOFILE_API std::vector<Variable> rank_environment(const Topology& topology, const Rank& rank, Diagnostics& notes) {
    return abi2::rank_environment(topology, grown(rank), notes);
}

TOPOFILE_API std::string query(const Topology& topology, std::span<const std::string> parts,
                               const QueryOptions& options) {
    return abi2::query(topology, parts, grown(options));
}

TOPOFILE_API std::string show(const Topology& topology, const ShowOptions& options) {
    return abi2::show(topology, grown(options));
}

TOPOFILE_API std::string render(const Topology& topology, const RenderOptions& options, Diagnostics& warnings) {
    abi2::RenderOptions now = grown(options);
    if (now.golden) {
        // An old change has nowhere to keep the other objects that it covers, so they are found again.
        abi2::Diff again = abi2::diff(*now.golden, topology);
        for (abi2::Change& change : now.changes) {
            if (const auto same = std::ranges::find(again.changes, change.message, &abi2::Change::message);
                same != again.changes.end() && same->object == change.object) {
                change.related = same->related;
            }
        }
        now.partners = std::move(again.partners);
    }
    return abi2::render(topology, now, warnings);
}

}  // namespace topofile
