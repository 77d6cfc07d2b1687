#include <array>
#include <sys/utsname.h>

#include "capture/probes/probes.hpp"
#include "capture/source/fields.hpp"

namespace topofile::sysfs {
namespace {

struct TextFile {
    std::string_view file;
    Key<std::string> key;
};

constexpr std::array<TextFile, 12> dmi_files{{
    {"sys_vendor", attr::vendor},
    {"product_name", attr::model},
    {"board_vendor", attr::board_vendor},
    {"board_name", attr::board_model},
    {"bios_vendor", attr::bios_vendor},
    {"bios_version", attr::bios_version},
    {"bios_date", attr::bios_date},
    {"chassis_asset_tag", attr::asset_tag},
    {"product_serial", attr::serial},
    {"product_uuid", attr::uuid},
    {"board_serial", attr::board_serial},
    {"chassis_serial", attr::chassis_serial},
}};

std::optional<std::string> without_host_name(std::string_view uname) {
    return only_fields(uname, std::array<std::string_view, 2>{"OSRelease", "Architecture"});
}

}  // namespace

void probe_system(Survey& survey) {
    // hwloc-gather-topology saves what `uname` said in a file of its own.
    if (const auto uname = survey.root.read_bytes("proc/hwloc-nofile-info", without_host_name)) {
        survey.machine.set(attr::host_name, field(*uname, "HostName"));
        survey.machine.set(attr::kernel_release, field(*uname, "OSRelease"));
        survey.machine.set(attr::architecture, field(*uname, "Architecture"));
    }
    const Dir kernel = survey.root / "proc/sys/kernel";
    kernel.copy_text("hostname", survey.machine, attr::host_name);
    kernel.copy_text("osrelease", survey.machine, attr::kernel_release);
    kernel.copy_text("arch", survey.machine, attr::architecture);

    // Older kernels have no `arch` file, so a snapshot is given one.
    if (utsname names{}; survey.live && survey.machine.find(attr::architecture) == nullptr && ::uname(&names) == 0) {
        survey.machine.set(attr::architecture, std::string(names.machine));
        if (Snapshot* const snapshot = survey.reader.snapshot()) {
            snapshot->add_file("proc/sys/kernel/arch", names.machine);
        }
    }
}

void probe_dmi(Survey& survey) {
    const Dir linked = survey.root / "sys/class/dmi/id";
    const Dir dmi = linked ? linked : survey.root / "sys/devices/virtual/dmi/id";
    for (const TextFile& entry : dmi_files) {
        dmi.copy_text(entry.file, survey.machine, entry.key);
    }
}

}  // namespace topofile::sysfs
