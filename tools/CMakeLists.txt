file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
file(GLOB command_sources CONFIGURE_DEPENDS commands/*.cpp)

# The programs see only the public headers.
add_library(topofile_cli OBJECT ${cli_sources} ${command_sources})
target_include_directories(topofile_cli PUBLIC . ../libtopofile/include)
target_link_libraries(topofile_cli PRIVATE CLI11::CLI11)
target_include_directories(topofile_cli SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_precompile_headers(topofile_cli PRIVATE ${TOPOFILE_PRECOMPILED})

add_executable(topofile_program programs/topofile.cpp)
set_target_properties(topofile_program PROPERTIES OUTPUT_NAME topofile)
target_link_libraries(topofile_program PRIVATE topofile_cli topofile fmt::fmt)
target_link_options(topofile_program PRIVATE LINKER:--gc-sections)

if(TOPOFILE_STATIC_CAPTURE AND TOPOFILE_PUGIXML_ARCHIVE AND NOT TOPOFILE_SANITIZE)
  add_executable(topofile-capture programs/topofile_capture.cpp programs/static_fmt.cpp programs/static_libraries.cpp
    "$<FILTER:$<TARGET_OBJECTS:topofile_cli>,INCLUDE,/(cli/[a-z_]+|commands/(capture|probes)[a-z_]*)\\.cpp\\.o$>")
  set_source_files_properties(programs/static_fmt.cpp PROPERTIES COMPILE_OPTIONS -O0)
  target_include_directories(topofile-capture PRIVATE .)
  target_link_libraries(topofile-capture PRIVATE topofile_core)
  target_link_options(topofile-capture PRIVATE -static LINKER:--gc-sections)
  add_dependencies(topofile-capture topofile_cli)
endif()

# Writes the manual pages and completions from the command definitions.
if(PROJECT_IS_TOP_LEVEL)
  file(GLOB describe_sources CONFIGURE_DEPENDS describe/*.cpp)
  add_executable(topofile_describe ${describe_sources})
  set_target_properties(topofile_describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(topofile_describe PRIVATE -O0)
  target_link_libraries(topofile_describe PRIVATE topofile_cli topofile fmt::fmt)
  add_custom_command(TARGET topofile_describe POST_BUILD COMMAND topofile_describe ${PROJECT_BINARY_DIR}/share VERBATIM)
endif()
