#pragma once

namespace topofile::test {

extern const char* const source_dir;
extern const char* const binary_dir;

}  // namespace topofile::test
