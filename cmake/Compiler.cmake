set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# -O2, as distributions build.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises these falsely inside std::string and std::optional.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
# Lets the library inline its own exported functions, such as those of Object and CpuSet.
add_compile_options($<$<CONFIG:Release,RelWithDebInfo>:-fno-semantic-interposition>)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # A multiplication that is fused with an addition would round a picture's coordinates otherwise than on x86.
  add_compile_options(-ffp-contract=off)
endif()
if(TOPOFILE_WERROR)
  add_compile_options(-Werror)
endif()
if(TOPOFILE_SANITIZE)
  add_compile_options(-fsanitize=${TOPOFILE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${TOPOFILE_SANITIZE})
endif()

set(TOPOFILE_PRECOMPILED
    <algorithm> <array> <filesystem> <functional> <map> <memory> <numeric> <optional> <ranges> <set> <span> <string>
    <string_view> <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h>)

# With CMAKE_UNITY_BUILD, each folder of the target is one translation unit. That makes a full build, and clang-tidy,
# several times quicker. The files after the target's name stay apart.
function(topofile_unify_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source FILENAME name)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    if(NOT name IN_LIST ARGN)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()
