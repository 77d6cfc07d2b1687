file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)

# Compiled once, for the shared library, the static programs and the tests.
add_library(topofile_core STATIC ${sources})
target_include_directories(topofile_core PUBLIC include src)
target_include_directories(topofile_core SYSTEM PRIVATE
  ${RAPIDJSON_INCLUDE_DIRS} ${RapidJSON_INCLUDE_DIRS} ${LibArchive_INCLUDE_DIRS} ${CAIRO_INCLUDE_DIRS}
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(topofile_core PUBLIC $<BUILD_INTERFACE:Threads::Threads> ${CMAKE_DL_LIBS})
target_include_directories(topofile_core SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>
  $<TARGET_PROPERTY:pugixml::pugixml,INTERFACE_INCLUDE_DIRECTORIES>)
if(TOPOFILE_PUGIXML_ARCHIVE)
  target_link_libraries(topofile_core PUBLIC ${TOPOFILE_PUGIXML_ARCHIVE})
else()
  target_link_libraries(topofile_core PUBLIC pugixml::pugixml)
endif()
target_compile_definitions(topofile_core PUBLIC TOPOFILE_HAS_CAIRO=$<BOOL:${CAIRO_FOUND}>
                                         PRIVATE TOPOFILE_VERSION="${PROJECT_VERSION}")
# The static programs bring their own shared_library.cpp. read_spec.cpp compiles toml++ in, from its headers alone.
topofile_unify_folders(topofile_core shared_library.cpp read_spec.cpp)
target_precompile_headers(topofile_core PRIVATE ${TOPOFILE_PRECOMPILED})

add_library(topofile SHARED $<TARGET_OBJECTS:topofile_core>)
add_library(topofile::topofile ALIAS topofile)
set_target_properties(topofile PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                          LINKER_LANGUAGE CXX LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(topofile PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(topofile INTERFACE cxx_std_20)
target_link_libraries(topofile PRIVATE topofile_core fmt::fmt)
target_link_options(topofile PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections LINKER:-Bsymbolic-functions)
