#pragma once
#include <string>
#include <string_view>
#include <topofile/io.hpp>

#include "cli/command.hpp"

/// Keeps what a command writes from destroying what it reads.
namespace topofile::cli {

/// True if both lead to one file, or will once it is written.
[[nodiscard]] bool is_same_file(const std::string& one, const std::string& other);

/// Throws Error if writing `what`, such as `a picture`, to `output` would replace an input of the command, or a file
/// of a sysfs folder that it reads.
void spare_inputs(const Arguments& arguments, const std::string& output, std::string_view what);

/// `spare_inputs` for a topology, which may replace a topology file.
void spare_other_inputs(const Arguments& arguments, const std::string& output);

/// `spare_other_inputs`, then `save` to `--output`, with the losses printed.
void save_output(const Arguments& arguments, const Topology& topology, const SaveOptions& options = {});

}  // namespace topofile::cli
