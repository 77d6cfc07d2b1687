file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
file(GLOB capture_sources CONFIGURE_DEPENDS commands/capture*.cpp commands/probes*.cpp)
file(GLOB command_sources CONFIGURE_DEPENDS commands/*.cpp)
list(REMOVE_ITEM command_sources ${capture_sources})

# What both programs have. They see only the library's public headers.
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
  add_executable(topofile-capture programs/topofile_capture.cpp programs/static_fmt.cpp programs/static_libraries.cpp)
  set_source_files_properties(programs/static_fmt.cpp PROPERTIES COMPILE_OPTIONS -O0)
  target_link_libraries(topofile-capture PRIVATE topofile_cli topofile_core)
  target_link_options(topofile-capture PRIVATE -static LINKER:--gc-sections)
endif()

# Writes the manual pages and completions from the command definitions.
if(PROJECT_IS_TOP_LEVEL)
  file(GLOB describe_sources CONFIGURE_DEPENDS describe/*.cpp)
  add_executable(topofile_describe ${describe_sources})
  set_target_properties(topofile_describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(topofile_describe PRIVATE -O0)
  target_link_libraries(topofile_describe PRIVATE topofile_cli topofile_commands topofile fmt::fmt)
  add_custom_command(TARGET topofile_describe POST_BUILD COMMAND topofile_describe ${PROJECT_BINARY_DIR}/share VERBATIM)
endif()
