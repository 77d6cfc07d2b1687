file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
file(GLOB capture_sources CONFIGURE_DEPENDS commands/capture*.cpp commands/probes*.cpp)
file(GLOB command_sources CONFIGURE_DEPENDS commands/*.cpp)
list(REMOVE_ITEM command_sources ${capture_sources})

# What all programs have. They see only the library's public headers.
add_library(topofile_cli OBJECT ${cli_sources} ${capture_sources})
target_include_directories(topofile_cli PUBLIC . ../libtopofile/include)
target_include_directories(topofile_cli SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(topofile_cli PRIVATE CLI11::CLI11)
topofile_unify_folders(topofile_cli parse.cpp)
target_precompile_headers(topofile_cli PRIVATE ${TOPOFILE_PRECOMPILED})

add_library(topofile_commands OBJECT ${command_sources})
target_link_libraries(topofile_commands PRIVATE topofile_cli)
target_precompile_headers(topofile_commands REUSE_FROM topofile_cli)

add_executable(topofile_program programs/topofile.cpp)
set_target_properties(topofile_program PROPERTIES OUTPUT_NAME topofile)
target_link_libraries(topofile_program PRIVATE topofile_cli topofile_commands topofile fmt::fmt)
target_link_options(topofile_program PRIVATE LINKER:--gc-sections)

if(TOPOFILE_STATIC_CAPTURE AND TOPOFILE_PUGIXML_ARCHIVE AND NOT TOPOFILE_SANITIZE)
  add_library(topofile_static_fmt OBJECT programs/static_fmt.cpp)
  target_compile_options(topofile_static_fmt PRIVATE -O0)
  target_link_libraries(topofile_static_fmt PUBLIC topofile_core)
  target_link_options(topofile_static_fmt INTERFACE -static LINKER:--gc-sections)

  add_executable(topofile-capture programs/topofile_capture.cpp programs/no_libraries.cpp)
  target_link_libraries(topofile-capture PRIVATE topofile_cli topofile_static_fmt)

  if(TOPOFILE_STATIC_ARCHIVERS)
    add_executable(topofile-static programs/topofile.cpp programs/linked_libraries.cpp)
    target_include_directories(topofile-static SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})
    target_link_libraries(topofile-static PRIVATE topofile_cli topofile_commands topofile_static_fmt
                                                  ${TOPOFILE_STATIC_ARCHIVERS})
  endif()
endif()

# Writes the manual pages and completions from the command definitions.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB describe_sources CONFIGURE_DEPENDS describe/*.cpp)
  add_executable(topofile_describe ${describe_sources})
  set_target_properties(topofile_describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(topofile_describe PRIVATE -O0)
  target_link_libraries(topofile_describe PRIVATE topofile_cli topofile_commands topofile fmt::fmt)
  add_custom_command(TARGET topofile_describe POST_BUILD COMMAND topofile_describe ${PROJECT_BINARY_DIR}/share VERBATIM)
endif()

# The floor of tools/dev bench. It links pugixml as the library does.
if(PROJECT_IS_TOP_LEVEL AND TOPOFILE_PUGIXML_ARCHIVE)
  add_executable(parse_only EXCLUDE_FROM_ALL ../tests/bench/floor.cpp)
  set_target_properties(parse_only PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(parse_only PRIVATE ${TOPOFILE_PUGIXML_ARCHIVE})
endif()
