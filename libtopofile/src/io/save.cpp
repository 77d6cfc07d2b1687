#include <topofile/io.hpp>

#include "base/archive.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "format/hwloc/hwloc_xml.hpp"
#include "format/nccl/nccl_xml.hpp"
#include "format/own_format.hpp"

namespace topofile {
namespace {

Format format_for(const std::filesystem::path& file) {
    const std::filesystem::path plain = compression_for(file) ? file.stem() : file;
    const std::string extension = to_lower(plain.extension().native());
    if (extension == ".svg" || extension == ".png" || extension == ".pdf" || extension == ".html") {
        throw Error(ErrorCode::bad_request, {file},
                    "a topology is saved as .xml or .json; `topofile render` draws pictures");
    }
    return extension == ".json" ? Format::json : Format::xml;
}

}  // namespace

std::string abi2::serialize(const Topology& topology, const SaveOptions& options, Diagnostics& losses) {
    if (!options.bus_map.empty() && options.format != Format::nccl) {
        throw Error(ErrorCode::bad_request, "bus ids can be mapped only when writing NCCL XML");
    }
    switch (options.format.value_or(Format::xml)) {
        case Format::json:
            return write_own_json(topology);
        case Format::hwloc2:
            return write_hwloc_xml(topology, 2, losses);
        case Format::hwloc3:
            return write_hwloc_xml(topology, 3, losses);
        case Format::nccl:
            return write_nccl_xml(topology, options.bus_map, losses);
        default:
            return write_own_xml(topology);
    }
}

void abi2::save(const Topology& topology, const std::filesystem::path& file, const SaveOptions& options,
                Diagnostics& losses) {
    SaveOptions chosen = options;
    chosen.format = options.format ? *options.format : format_for(file);
    write_file(file, serialize(topology, chosen, losses));
}

void write_file(const std::filesystem::path& file, std::string_view bytes) {
    if (const auto compression = compression_for(file)) {
        replace_file(file, compress(bytes, *compression));
    } else {
        replace_file(file, bytes);
    }
}

}  // namespace topofile
