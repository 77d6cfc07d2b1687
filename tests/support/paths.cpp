#include "support/paths.hpp"

namespace topofile::test {

const char* const source_dir = SOURCE_DIR;
const char* const binary_dir = BINARY_DIR;

}  // namespace topofile::test
