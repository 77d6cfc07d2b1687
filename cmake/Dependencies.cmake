find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)
find_package(RapidJSON REQUIRED)
find_package(LibArchive REQUIRED)
find_package(tomlplusplus REQUIRED)

# The static program needs this, and the shared library starts sooner with it.
find_library(TOPOFILE_PUGIXML_ARCHIVE libpugixml.a)

if(TOPOFILE_CAIRO)
  find_package(PkgConfig)
  if(PkgConfig_FOUND)
    pkg_check_modules(CAIRO cairo)
  endif()
endif()
