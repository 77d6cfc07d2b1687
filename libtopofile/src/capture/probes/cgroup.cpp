#include <algorithm>
#include <array>
#include <climits>

#include "capture/probes/probes.hpp"
#include "capture/source/fields.hpp"

namespace topofile::sysfs {
namespace {

struct CpusetFiles {
    std::string_view cpus;
    std::string_view nodes;
};

/// Version 2, version 1 with and without effective sets, and the cpuset file system before it.
constexpr std::array<CpusetFiles, 5> cpuset_files{{
    {"cpuset.cpus.effective", "cpuset.mems.effective"},
    {"cpuset.effective_cpus", "cpuset.effective_mems"},
    {"cpuset.cpus", "cpuset.mems"},
    {"effective_cpus", "effective_mems"},
    {"cpus", "mems"},
}};

struct Mount {
    std::string point;
    bool unified = false;
};

struct Allowed {
    CpuSet cpus;
    std::optional<CpuSet> nodes;
};

bool lists_cpuset(std::string_view options) { return std::ranges::count(split(options, ','), "cpuset") > 0; }

/// Where both versions are mounted, the controller belongs to version 1.
std::optional<Mount> find_mount(std::string_view mounts) {
    std::optional<Mount> unified;
    while (!mounts.empty()) {
        const std::vector<std::string_view> columns = words(take_line(mounts));
        if (columns.size() < 4) {
            continue;
        }
        if (columns[2] == "cpuset" || (columns[2] == "cgroup" && lists_cpuset(columns[3]))) {
            return Mount{.point = std::string(columns[1])};
        }
        if (columns[2] == "cgroup2" && !unified) {
            unified = {.point = std::string(columns[1]), .unified = true};
        }
    }
    return unified;
}

std::string own_path(const Dir& root, const Mount& mount) {
    const std::string groups = root.read_bytes("proc/self/cgroup").value_or("");
    for (std::string_view rest = groups; !rest.empty();) {
        const std::string_view line = take_line(rest);
        const std::vector<std::string_view> parts = split(line, ':');
        if (parts.size() >= 3 && (mount.unified ? parts[1].empty() : lists_cpuset(parts[1]))) {
            return std::string(trim(line.substr(parts[0].size() + parts[1].size() + 2)));
        }
    }
    return root.read_text("proc/self/cpuset").value_or("");
}

std::optional<Allowed> read_allowed(const Dir& root) {
    const std::optional<Mount> mount = find_mount(root.read_bytes("proc/mounts").value_or(""));
    if (!mount) {
        return std::nullopt;
    }
    // The files exist only where the controller is enabled, and a container sees only the end of its path.
    for (std::string path = own_path(root, *mount).substr(0, PATH_MAX);;
         path.erase(path.rfind('/') == path.npos ? 0 : path.rfind('/'))) {
        const Dir group = root / (mount->point + '/' + path);
        for (const CpusetFiles& files : cpuset_files) {
            if (const auto cpus = group.read_list(files.cpus); cpus && !cpus->empty()) {
                return Allowed{.cpus = *cpus, .nodes = group.read_list(files.nodes)};
            }
        }
        if (path.empty()) {
            return std::nullopt;
        }
    }
}

/// Mounts and cgroup paths name servers, users and jobs, so an anonymous snapshot gets the sets under other names.
void record_stand_in(Snapshot& snapshot, const Allowed& allowed) {
    snapshot.add_file("proc/mounts", "cgroup2 /cgroup cgroup2 rw 0 0\n");
    snapshot.add_file("cgroup/cpuset.cpus.effective", allowed.cpus.to_string() + '\n');
    if (allowed.nodes) {
        snapshot.add_file("cgroup/cpuset.mems.effective", allowed.nodes->to_string() + '\n');
    }
}

}  // namespace

void probe_cgroup(Survey& survey) {
    Snapshot* const snapshot = survey.reader.snapshot();
    const bool stand_in = snapshot != nullptr && snapshot->anonymous();
    Reader unrecorded = survey.reader.unrecorded();
    const std::optional<Allowed> allowed = read_allowed(stand_in ? Dir(unrecorded) : survey.root);
    if (!allowed) {
        return;
    }
    if (stand_in) {
        record_stand_in(*snapshot, *allowed);
    }
    const ObjectBuilder cgroup = survey.machine.add(Kind::cgroup);
    cgroup.set(attr::allowed_cpus, allowed->cpus);
    cgroup.set(attr::allowed_nodes, allowed->nodes);
}

}  // namespace topofile::sysfs
