#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <strings.h>
#include <topofile/capture.hpp>
#include <topofile/io.hpp>

#include "cli/console.hpp"
#include "cli/output.hpp"
#include "commands/probes_options.hpp"

namespace topofile::cli {
namespace {

/// `%h` is the host name, and `%%` a percent sign.
std::string expand_host(std::string_view pattern, const std::string& host) {
    std::string path;
    while (!pattern.empty()) {
        if (pattern.starts_with("%h")) {
            // The name may come from somebody else's archive, and must not choose the folder.
            if (host.empty() || host.starts_with('.') || host.find('/') != std::string::npos) {
                throw Error(ErrorCode::bad_request, "cannot expand %h: the machine has no usable host name");
            }
            path += host;
        } else {
            path += pattern.front();
        }
        pattern.remove_prefix(pattern.starts_with("%h") || pattern.starts_with("%%") ? 2 : 1);
    }
    return path;
}

constexpr auto tar_endings =
    std::to_array<std::string_view>({".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst"});

bool is_named_as_tar(const std::string& file) {
    return std::ranges::any_of(tar_endings, [&](std::string_view ending) {
        return file.size() >= ending.size() &&
               ::strncasecmp(&file[file.size() - ending.size()], ending.data(), ending.size()) == 0;
    });
}

/// A name without an extension, such as `-` or `/dev/fd/3`, promises no other format.
void require_tar_name(const std::string& file) {
    if (std::filesystem::path(file).has_extension() && !is_named_as_tar(file)) {
        throw Error(
            ErrorCode::bad_request, {.file = file},
            fmt::format("a snapshot is a tar archive; end its name in one of {}", fmt::join(tar_endings, ", ")));
    }
}

void require_root(const std::string& root) {
    if (root.empty()) {
        throw Error(ErrorCode::bad_request, "--root is empty");
    }
}

int run_capture(const Arguments& arguments) {
    const std::optional<std::string> root = arguments.value("--root");
    const std::optional<std::string> snapshot = arguments.value("--snapshot");
    arguments.vet("--root", require_root);
    if (root) {
        require_root(*root);
    }
    arguments.vet("--snapshot", require_tar_name);
    if (snapshot) {
        require_tar_name(*snapshot);
    }
    std::map<std::string, std::string> settings = given_probe_settings(arguments);
    if (!root) {
        settings.emplace(nvidia_smi_probe, "on");
    }
    if (arguments.flag("--counters")) {
        settings[counters_probe] = "on";
    }
    CaptureOptions options{.root = root.value_or(""),
                           .settings = std::move(settings),
                           .anonymize = arguments.flag("--anonymize"),
                           .snapshot = snapshot.has_value()};
    std::error_code absent;
    limit_time(options, arguments, !root || std::filesystem::is_directory(*root, absent));
    Diagnostics warnings;
    const CaptureResult result = capture_in_detail(options, warnings);
    const std::string output = expand_host(arguments.at("--output"), result.host_name);
    spare_other_inputs(arguments, output);
    if (snapshot) {
        const std::string archive = expand_host(*snapshot, result.host_name);
        if (is_same_file(archive, output)) {
            throw Error(ErrorCode::bad_request, "the snapshot and the topology need a file each");
        }
        // An archive may be replaced by its own snapshot, as when it is anonymised.
        if (!root || !is_same_file(archive, *root)) {
            spare_inputs(arguments, archive, "a snapshot");
        }
        write_file(archive, result.snapshot);
    }
    save(result.topology, output, {}, warnings);
    if (is_named_as_tar(output)) {
        warnings.push_back(
            {.where = {.file = output}, .message = "this is a topology file; --snapshot writes an archive"});
    }
    print_warnings(warnings);
    return exit_fine;
}

Command define_capture() {
    return {
        .description =
            "Records a machine's CPUs, memory, PCI and CXL devices from /sys and /proc. It only reads. As root it also "
            "gets ACS, port types, memory modules and serial numbers; the file notes what could not be read. Where the "
            "nvidia driver is bound, it also asks nvidia-smi for NVLinks and MIG instances.\n\n"
            "A garbled file gives a warning, and the rest is kept; so does one that has not answered after --timeout. "
            "Exit code 0, or 2 if there is no machine to read "
            "or the output cannot be written.",
        .options = with_probe_options(with_timeout_options({
            {.name = "--output",
             .letter = "-o",
             .value = "FILE",
             .help = "Write XML, or JSON for .json, here; %h is the host name",
             .fallback = "-"},
            {.name = "--root",
             .value = "DIR|ARCHIVE",
             .help = "Read a folder or tar archive that holds sys/, not this machine; - is standard input",
             .is_input = true},
            {.name = "--anonymize", .help = "Leave out the host name, serial numbers, MACs, GUIDs and UUIDs"},
            {.name = "--snapshot", .value = "FILE", .help = "Also save the files that were read, as .tar or .tar.gz"},
            {.name = "--counters", .help = "Also record the error counters, for check and its --since"},
        })),
        .examples = {{"topofile capture -o golden.xml", "Capture this machine."},
                     {"srun topofile-capture -o 'nodes/%h.xml'", "Capture every node of a job."},
                     {"topofile capture --anonymize --snapshot bug.tar.gz -o bug.xml", "Make files for a bug report."},
                     {"topofile capture --root bug.tar.gz", "Replay a snapshot."}},
        .run = run_capture,
    };
}

const Registration capture_command(10, "capture", "Record a machine in a topology file", define_capture);

}  // namespace
}  // namespace topofile::cli
