#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/format.h>
#include <topofile/annotation.hpp>
#include <topofile/diagnostics.hpp>
#include <topofile/distance.hpp>

#include "base/columns.hpp"
#include "base/json_writer.hpp"
#include "base/units.hpp"
#include "locality/distance/router.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"

namespace topofile {
namespace {

using namespace locality;

/// In the order of PathClass.
constexpr std::array<std::string_view, 7> meanings{
    "the same device",
    "NVLink, xGMI or another GPU interconnect",
    "through at most one PCIe switch",
    "through several PCIe switches, but no host bridge",
    "through one PCIe host bridge",
    "across the interconnect inside one NUMA node",
    "across the interconnect between NUMA nodes",
};

/// In the order of MatrixCell.
constexpr std::array<std::string_view, 4> cell_legends{
    "",
    "GB/s of the narrowest link whose speed is known, in one direction, as it is trained now.\n",
    "Estimated latency in ns, for comparing paths.\n",
    "The links on each path.\n",
};

std::optional<std::uint64_t> whole(std::optional<double> figure) {
    constexpr double beyond = 1e19;
    return figure && *figure >= 0 && *figure < beyond ? std::optional(static_cast<std::uint64_t>(std::round(*figure)))
                                                      : std::nullopt;
}

std::string digits(std::optional<double> figure) { return whole(figure) ? std::to_string(*whole(figure)) : ""; }

std::string bandwidth_text(std::optional<double> figure) { return figure ? format_bandwidth(*figure) : "unknown"; }

std::string meaning_of(const Distance& path) {
    if (const auto shared = path.path == PathClass::node ? shared_by(path.from, path.to) : std::nullopt) {
        return fmt::format("{} ({})", shared->kind() == Kind::core ? "inside one core" : "through a shared cache",
                           shared->selector());
    }
    return std::string(meanings.at(static_cast<std::size_t>(path.path)));
}

/// The members that every path has in JSON.
void write_figures(JsonWriter& json, const Distance& path) {
    json.field("path", to_string(path.path)).field("hops", path.hops.size());
    json.field("latency_ns", whole(path.latency_ns)).field("bandwidth_bytes_per_s", whole(path.bytes_per_s));
}

void write_details(JsonWriter& json, const Distance& path) {
    write_figures(json, path);
    json.key("route").begin_array();
    for (const Hop& hop : path.hops) {
        json.begin_object().field("from", hop.from.selector()).field("to", hop.to.selector()).field("link", hop.link);
        json.field("bandwidth_bytes_per_s", whole(hop.bytes_per_s)).end_object();
    }
    json.end_array().array_field("notes", path.notes);
}

std::string paths_as_csv(std::span<const Distance> paths) {
    std::vector<Row> rows{{"from", "to", "path", "hops", "estimated_latency_ns", "bandwidth_bytes_per_s"}};
    for (const Distance& path : paths) {
        rows.push_back({short_name(path.from), short_name(path.to), std::string(to_string(path.path)),
                        std::to_string(path.hops.size()), digits(path.latency_ns), digits(path.bytes_per_s)});
    }
    return csv(rows);
}

std::string explanation(const Distance& path) {
    std::vector<Row> rows;
    rows.reserve(path.hops.size());
    for (const Hop& hop : path.hops) {
        rows.push_back({fmt::format("  {}.", rows.size() + 1), short_name(hop.from), "->", short_name(hop.to), hop.link,
                        hop.bytes_per_s ? format_bandwidth(*hop.bytes_per_s) : ""});
    }
    return aligned(rows);
}

std::string cell_text(const Distance& path, MatrixCell cell) {
    if (cell == MatrixCell::path || path.path == PathClass::self) {
        return std::string(to_string(path.path));
    }
    if (cell == MatrixCell::bandwidth) {
        return path.bytes_per_s ? format_rounded(*path.bytes_per_s / 1e9) : "?";
    }
    return cell == MatrixCell::latency ? digits(path.latency_ns) : std::to_string(path.hops.size());
}

std::string matrix_as_json(const Router& router, std::span<const Object> objects) {
    JsonWriter json;
    json.begin_object().key("objects").begin_array();
    for (const Object object : objects) {
        json.begin_object().field("object", object.selector()).field("name", name_of(object));
        json.field("description", describe(object)).field("cpus", local_cpus_of(object).to_string());
        json.array_field("numa_nodes", node_numbers(home_nodes(object))).end_object();
    }
    json.end_array().key("matrix").begin_array();
    for (const Object from : objects) {
        json.begin_array();
        for (const Object to : objects) {
            write_figures(json.begin_object(), router.between(from, to));
            json.end_object();
        }
        json.end_array();
    }
    return json.end_array().array_field("notes", notes_on_unseen(router.links(), objects)).end_object().finish();
}

std::string legend(std::span<const Object> objects, MatrixCell cell) {
    const bool has_cpus = std::ranges::any_of(objects, [](Object one) { return kinds::cpu_tree.contains(one.kind()); });
    std::vector<Row> classes;
    for (std::size_t index = 0; cell == MatrixCell::path && index < meanings.size(); ++index) {
        const auto path = static_cast<PathClass>(index);
        const std::string_view also = has_cpus && path == PathClass::node ? "inside a shared core or cache, or " : "";
        classes.push_back({fmt::format("  {}", to_string(path)), fmt::format("{}{}", also, meanings[index])});
    }
    std::vector<Row> names;
    for (const Object object : objects) {
        if (object.kind() == Kind::pci) {
            names.push_back({"  " + short_name(object), object.selector(), product_name(object),
                             fmt::format("{}", fmt::join(os_names(object), " "))});
        }
    }
    return fmt::format("\nLegend:\n{}{}{}{}{}", cell == MatrixCell::path ? "" : "  ",
                       cell_legends.at(static_cast<std::size_t>(cell)), aligned(classes), names.empty() ? "" : "\n",
                       aligned(names));
}

enum class Starts : std::uint8_t { hidden, shown };

std::string neighbors_as_json(std::span<const Distance> paths, Starts starts) {
    JsonWriter json;
    json.begin_object().key("nearest").begin_array();
    for (const Distance& path : paths) {
        json.begin_object();
        if (starts == Starts::shown) {
            json.field("from", path.from.selector()).field("from_name", name_of(path.from));
        }
        json.field("object", path.to.selector()).field("name", name_of(path.to));
        write_details(json.field("description", describe(path.to)), path);
        json.end_object();
    }
    return json.end_array().end_object().finish();
}

std::string list_neighbors(std::span<const Distance> paths, const DistanceOptions& options, Starts starts) {
    if (options.format != DistanceFormat::text) {
        return options.format == DistanceFormat::csv ? paths_as_csv(paths) : neighbors_as_json(paths, starts);
    }
    std::vector<Row> rows;
    const auto add_row = [&](std::string start, Row rest) {
        if (starts == Starts::shown) {
            rest.insert(rest.begin(), std::move(start));
        }
        rows.push_back(std::move(rest));
    };
    add_row("from", {"object", "path", "hops", "est. latency", "bandwidth", "what"});
    std::string routes;
    for (const Distance& path : paths) {
        add_row(short_name(path.from),
                {path.to.selector(), std::string(to_string(path.path)), std::to_string(path.hops.size()),
                 digits(path.latency_ns) + " ns", bandwidth_text(path.bytes_per_s), describe(path.to),
                 fmt::format("{}", fmt::join(path.notes, "; "))});
        if (options.explain) {
            const std::string lead = starts == Starts::shown ? fmt::format("From {} to", short_name(path.from)) : "To";
            routes += fmt::format("\n{} {}:\n{}", lead, short_name(path.to), explanation(path));
        }
    }
    return paths.empty() ? "" : aligned(rows) + routes;
}

}  // namespace

std::string abi2::format_distance(const Distance& distance, const DistanceOptions& options) {
    if (options.format == DistanceFormat::csv) {
        return paths_as_csv({&distance, 1});
    }
    if (options.format == DistanceFormat::json) {
        JsonWriter json;
        json.begin_object().field("from", distance.from.selector()).field("to", distance.to.selector());
        json.field("from_name", name_of(distance.from)).field("to_name", name_of(distance.to));
        write_details(json, distance);
        return json.end_object().finish();
    }
    std::vector<Row> rows{
        {"from", fmt::format("{}, {}", distance.from.selector(), describe(distance.from))},
        {"to", fmt::format("{}, {}", distance.to.selector(), describe(distance.to))},
        {"path", fmt::format("{}, {}", to_string(distance.path), meaning_of(distance))},
        {"hops", std::to_string(distance.hops.size())},
        {"latency", digits(distance.latency_ns) + " ns (estimate)"},
    };
    if (distance.path != PathClass::self) {
        const bool partly = distance.path == PathClass::sys && distance.bytes_per_s;
        rows.push_back({"bandwidth", (partly ? "at most " : "") + bandwidth_text(distance.bytes_per_s)});
    }
    for (const std::string& note : distance.notes) {
        rows.push_back({"note", note});
    }
    return aligned(rows) + (options.explain && !distance.hops.empty() ? "\n" + explanation(distance) : "");
}

std::string abi2::format_nearest(std::span<const Distance> ranking, const DistanceOptions& options) {
    return list_neighbors(ranking, options, Starts::hidden);
}

std::string abi2::format_nearest_to_each(std::span<const Distance> paths, const DistanceOptions& options) {
    return list_neighbors(paths, options, Starts::shown);
}

std::string abi2::format_matrix(const Topology& topology, std::span<const Object> objects,
                                const DistanceOptions& options) {
    std::vector<Object> devices(topology.gpus().begin(), topology.gpus().end());
    devices.insert(devices.end(), topology.nics().begin(), topology.nics().end());
    objects = objects.empty() ? devices : objects;
    constexpr std::size_t most = 1024;
    if (objects.size() > most) {
        throw Error(ErrorCode::limit, fmt::format("a matrix takes at most {} objects, not {}", most, objects.size()));
    }
    const Router router(topology);
    if (options.format == DistanceFormat::json) {
        return matrix_as_json(router, objects);
    }
    std::vector<Row> rows{{options.format == DistanceFormat::csv ? "object" : ""}};
    for (const Object from : objects) {
        rows.front().push_back(short_name(from));
        Row row{short_name(from)};
        for (const Object to : objects) {
            row.push_back(cell_text(router.between(from, to), options.cell));
        }
        row.push_back(local_cpus_of(from).empty() ? "-" : local_cpus_of(from).to_string());
        row.push_back(home_nodes(from).empty() ? "-" : node_numbers(home_nodes(from)).to_string());
        rows.push_back(std::move(row));
    }
    rows.front().insert(rows.front().end(), {"CPU affinity", "NUMA affinity"});
    if (options.format == DistanceFormat::csv) {
        return csv(rows);
    }
    std::string notes;
    for (const std::string& note : notes_on_unseen(router.links(), objects)) {
        notes += fmt::format("\nNote: {}.\n", note);
    }
    return objects.empty() ? "There are no GPUs and no NICs.\n" : aligned(rows) + notes + legend(objects, options.cell);
}

}  // namespace topofile
