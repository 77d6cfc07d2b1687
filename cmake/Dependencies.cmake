find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)
find_package(RapidJSON REQUIRED)
find_package(LibArchive REQUIRED)
find_package(tomlplusplus REQUIRED)

# The static programs need this, and the shared library starts sooner with it.
find_library(TOPOFILE_PUGIXML_ARCHIVE libpugixml.a)

# libarchive and its codecs, for topofile-static. A missing one ends the list in -NOTFOUND, which counts as false.
foreach(name archive lzma z bz2 zstd lz4)
  find_library(TOPOFILE_${name}_ARCHIVE lib${name}.a)
  list(APPEND TOPOFILE_STATIC_ARCHIVERS ${TOPOFILE_${name}_ARCHIVE})
  if(NOT TOPOFILE_${name}_ARCHIVE)
    break()
  endif()
endforeach()

if(TOPOFILE_CAIRO)
  find_package(PkgConfig)
  if(PkgConfig_FOUND)
    pkg_check_modules(CAIRO cairo)
  endif()
endif()
