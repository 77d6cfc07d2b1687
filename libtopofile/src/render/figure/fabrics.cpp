#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>
#include <topofile/annotation.hpp>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"
#include "render/figure/outline.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

constexpr int heaviest_line = 6;

/// Both directions between two boxes.
struct Connection {
    std::string type;
    /// 0 if it is unknown.
    std::uint64_t bandwidth = 0;
    bool lost = false;
};

/// By object index, from each end.
using Graph = std::map<std::uint32_t, std::map<std::uint32_t, Connection>>;

std::string speed_of(const Connection& connection) {
    return connection.bandwidth == 0 ? "" : format_bandwidth(static_cast<double>(connection.bandwidth));
}

Graph graph_of(const Outliner& outliner) {
    Graph graph;
    const auto add = [&](Object link) {
        const bool lost = outliner.marks.is_ghost(link);
        const auto end = [&](Key<std::string> key) -> std::optional<Object> {
            const auto object = follow(link, key);
            const auto drawn = !object ? object
                               : lost  ? outliner.marks.counterpart(drawn_as(*object))
                                       : drawn_as(*object);
            const bool left_out =
                !drawn || drawn->kind() == Kind::machine || (drawn->kind() == Kind::pci && outliner.hides(*drawn));
            return left_out ? std::nullopt : drawn;
        };
        const auto from = end(attr::from);
        const auto to = end(attr::to);
        if (!from || !to || from == to || link.get(attr::link_type) == "pcie") {
            return;
        }
        // The diff marks an end of a link that is lost, unless it was told to ignore it.
        if (lost && (!(outliner.marks.singles_out(*from) || outliner.marks.singles_out(*to)) ||
                     (graph.contains(from->index()) && graph.at(from->index()).contains(to->index())))) {
            return;
        }
        Connection& known = graph[from->index()][to->index()];
        known = {.type = product_name(link),
                 .bandwidth = std::max(known.bandwidth, link.get(attr::bandwidth).value_or(0)),
                 .lost = lost};
        graph[to->index()][from->index()] = known;
    };
    std::ranges::for_each(outliner.topology.all(Kind::link), add);
    if (outliner.options.golden && !graph.empty()) {
        std::ranges::for_each(outliner.options.golden->all(Kind::link), add);
    }
    return graph;
}

class Meshes {
public:
    Meshes(Outliner& outliner, Medium medium) : outliner_(outliner), medium_(medium), graph_(graph_of(outliner)) {
        for (const auto& [from, peers] : graph_) {
            for (const auto& [to, connection] : peers) {
                speeds_.emplace(connection.bandwidth, 0);
            }
        }
        const int step = speeds_.size() <= 3 ? 2 : 1;
        int weight = 1;
        for (auto& [bandwidth, line] : speeds_) {
            line = std::min(weight, heaviest_line);
            weight += step;
        }
    }

    void add_all() {
        for (const auto& [index, peers] : graph_) {
            if (!seen_.contains(index)) {
                add_mesh(joined_with(index));
            }
        }
    }

private:
    std::vector<Object> joined_with(std::uint32_t start) {
        std::vector<Object> members{outliner_.topology.objects()[start]};
        seen_.insert(start);
        for (std::size_t next = 0; next < members.size(); ++next) {
            for (const auto& [peer, connection] : graph_.at(members[next].index())) {
                if (seen_.insert(peer).second) {
                    members.push_back(outliner_.topology.objects()[peer]);
                }
            }
        }
        std::ranges::sort(members, {}, [](Object member) {
            return std::tuple(role_of(member) != Role::gpu, member.get(attr::address), member.index());
        });
        return members;
    }

    Part& chip(Object member) {
        Part& part = outliner_.make(member, Band::fabric);
        part.pinned = true;
        part.caption = {.title = title_of(member), .lines = {name_of(member)}};
        if (medium_ == Medium::cells) {
            std::map<std::string, std::vector<std::string>> peers_by_speed;
            for (const auto& [peer, connection] : graph_.at(member.index())) {
                const Object other = outliner_.topology.objects()[peer];
                peers_by_speed[connection.lost ? "Lost" : speed_of(connection)].push_back(
                    role_selector(other).value_or(name_of(other)));
            }
            for (const auto& [speed, peers] : peers_by_speed) {
                part.caption.lines.push_back(
                    fmt::format("{} to {}", speed.empty() ? "Linked" : speed, fmt::join(peers, " ")));
            }
        }
        return part;
    }

    void add_mesh(const std::vector<Object>& members) {
        const bool wired = medium_ == Medium::pixels;
        Part& mesh =
            outliner_.figure.add({.form = wired ? Form::mesh : Form::box, .band = Band::fabric, .pinned = true});
        std::map<std::uint32_t, std::size_t> places;
        for (const Object member : members) {
            places.emplace(member.index(), mesh.children.size());
            mesh.adopt(chip(member));
        }
        std::set<std::string_view> types;
        std::set<std::uint64_t> speeds;
        for (const auto& [index, place] : places) {
            for (const auto& [peer, connection] : graph_.at(index)) {
                if (index < peer) {
                    const int weight = speeds_.at(connection.bandwidth);
                    mesh.edges.push_back(
                        {.from = place, .to = places.at(peer), .weight = weight, .lost = connection.lost});
                    types.insert(connection.type);
                    speeds.insert(connection.bandwidth);
                    add_key(connection, weight);
                }
            }
        }
        const auto gpus = static_cast<std::size_t>(
            std::ranges::count_if(members, [](Object member) { return role_of(member) == Role::gpu; }));
        const bool only_peers = gpus == 0 || gpus == members.size();
        const bool complete = mesh.edges.size() == members.size() * (members.size() - 1) / 2 &&
                              std::ranges::none_of(mesh.edges, &Edge::lost);
        mesh.upper_row = only_peers ? (members.size() + 1) / 2 : gpus;
        mesh.caption.title = fmt::format("{}", fmt::join(types, " and "));
        mesh.caption.aside = phrases({gpus > 0 ? count_of(gpus, "GPU") : "", complete && gpus > 2 ? "all to all" : "",
                                      speeds.size() == 1 && *speeds.begin() > 0
                                          ? speed_of({.bandwidth = *speeds.begin()}) + " on each line"
                                          : ""});
        outliner_.figure.page().adopt(mesh);
    }

    void add_key(const Connection& connection, int weight) {
        if (keyed_.emplace(connection.type, connection.bandwidth).second) {
            const std::string speed = speed_of(connection);
            outliner_.figure.edge_keys.push_back(
                {.weight = weight,
                 .text = fmt::format("{}{}", connection.type, speed.empty() ? "" : ", " + speed + " each way")});
        }
    }

    Outliner& outliner_;
    Medium medium_;
    Graph graph_;
    /// The width of the line for each bandwidth.
    std::map<std::uint64_t, int> speeds_;
    std::set<std::uint32_t> seen_;
    std::set<std::pair<std::string_view, std::uint64_t>> keyed_;
};

}  // namespace

void outline_fabrics(Outliner& outliner, Medium medium) {
    if (!outliner.hides("link") && !outliner.hides("pci")) {
        Meshes(outliner, medium).add_all();
        std::ranges::stable_sort(outliner.figure.edge_keys, {}, &EdgeKey::weight);
    }
}

}  // namespace topofile::drawing
