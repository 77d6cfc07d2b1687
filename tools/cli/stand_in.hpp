#pragma once

/// A thread that is stuck in a driver keeps its process from ending, and whoever started that from going on. So a
/// command that reads sysfs runs in a child, and the first process only waits to hand on its exit code.
namespace topofile::cli {

/// Returns in the child. Does nothing the second time.
void continue_in_child();

/// Tells the first process, if there is one, that the command is done.
void release_parent(int code);

}  // namespace topofile::cli
