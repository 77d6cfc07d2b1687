#include "fleet/host_names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <unordered_map>
#include <unordered_set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "fleet/host_list.hpp"

namespace topofile::fleet {
namespace {

bool is_safe(char letter) {
    const auto byte = static_cast<unsigned char>(letter);
    return byte >= 0x80 || std::isalnum(byte) != 0 || letter == '-' || letter == '_' || letter == '.';
}

/// As `hostname -s` gives it, which is what Slurm calls a node.
std::string short_host(std::string_view host) {
    const bool is_address = host.find_first_not_of("0123456789.") == std::string_view::npos;
    return std::string(is_address ? host : host.substr(0, host.find('.')));
}

std::string host_of_file(const NodeFile& file) {
    constexpr auto extensions = std::to_array<std::string_view>(
        {".gz", ".bz2", ".xz", ".zst", ".tar", ".tgz", ".tbz2", ".txz", ".xml", ".json", ".txt", ".log", ".out"});
    std::string name = printable(file_name(file));
    for (const std::string_view extension : extensions) {
        if (name.size() > extension.size() && to_lower(name).ends_with(extension)) {
            name.resize(name.size() - extension.size());
        }
    }
    std::ranges::replace_if(name, std::not_fn(is_safe), '_');
    return name;
}

/// Copies of a file, and captures in containers, repeat a host name; then the files' names know better.
bool recorded_names_repeat(const std::vector<Node>& nodes) {
    std::unordered_set<std::string> seen;
    return std::ranges::any_of(nodes, [&](const Node& node) {
        return node.golden == nullptr && !node.host.empty() && !seen.insert(short_host(node.host)).second;
    });
}

/// Hosts of two domains may share both their short names and those of their files.
void tell_namesakes_apart(std::vector<Node>& nodes, const std::vector<std::string>& recorded) {
    std::unordered_map<std::string, std::unordered_set<std::string>> bearers;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        bearers[nodes[index].host].insert(recorded[index]);
    }
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        const std::string& whole = recorded[index];
        if (nodes[index].golden == nullptr && bearers[nodes[index].host].size() > 1 && !whole.empty() &&
            std::ranges::all_of(whole, is_safe)) {
            nodes[index].host = whole;
        }
    }
}

}  // namespace

std::string file_name(const NodeFile& file) {
    const std::string_view path = std::string_view(file.path).substr(0, file.path.find_last_not_of('/') + 1);
    return std::string(path.substr(path.rfind('/') + 1));
}

std::string host_key(std::string_view host) { return to_lower(short_host(host)); }

std::vector<std::string> expected_hosts(const FleetOptions& options) {
    std::vector<std::string> expected;
    for (const std::string& list : options.expect) {
        std::ranges::move(expand_hosts(list), std::back_inserter(expected));
    }
    return expected;
}

JsonWriter& write_unreadable(JsonWriter& json, const std::vector<UnreadableFile>& files) {
    json.key("unreadable").begin_array();
    for (const UnreadableFile& file : files) {
        json.begin_object().field("file", file.node.file).field("message", file.message).end_object();
    }
    return json.end_array();
}

void name_hosts(NodeList& all, const std::vector<std::string>& expected, bool from_files, Fleet& fleet) {
    const std::vector<std::string> whole_names = mapped(all.nodes, &Node::host);
    const bool forced = from_files;
    from_files = from_files || recorded_names_repeat(all.nodes);
    std::unordered_set<std::string> heard_from;
    std::unordered_set<std::string> prefixes;
    for (Node& node : all.nodes) {
        if (node.golden == nullptr) {
            const std::string recorded = short_host(node.host);
            const bool usable = !from_files && !recorded.empty() && std::ranges::all_of(recorded, is_safe);
            node.host = usable ? recorded : host_of_file(node.file);
            heard_from.insert(host_key(node.host));
            prefixes.emplace(host_prefix(host_key(node.host)));
        }
    }
    if (from_files && !forced) {
        tell_namesakes_apart(all.nodes, whole_names);
    }
    std::unordered_set<std::string> awaited;
    std::ranges::transform(expected, std::inserter(awaited, awaited.end()), host_key);

    for (const Failure& failure : all.failures) {
        // A stray README must not end up among the hosts to drain.
        const std::string host = from_files ? host_of_file(failure.file) : short_host(host_of_file(failure.file));
        const std::string key = host_key(host);
        const bool numbered = host_prefix(key).size() < key.size();
        const bool is_host = awaited.contains(key) || (numbered && prefixes.contains(std::string(host_prefix(key))));
        fleet.unreadable.push_back(
            {.node = {.file = file_name(failure.file), .host = is_host ? host : ""}, .message = failure.message});
        heard_from.insert(key);
    }
    for (const std::string& host : expected) {
        if (heard_from.insert(host_key(host)).second) {
            fleet.missing.push_back(host);
        }
    }
}

}  // namespace topofile::fleet
