# Defines AMD::AMD, SuiteSparse's approximate minimum degree. A copy outside the system's folders is
# found through CMAKE_PREFIX_PATH.
find_path(AMD_INCLUDE_DIR amd.h PATH_SUFFIXES suitesparse)
find_library(AMD_LIBRARY amd)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(AMD REQUIRED_VARS AMD_LIBRARY AMD_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "It is part of SuiteSparse, which Debian has as libsuitesparse-dev.")

# The one routine that is called allocates nothing, so it needs no other library of SuiteSparse.
if(AMD_FOUND AND NOT TARGET AMD::AMD)
  add_library(AMD::AMD UNKNOWN IMPORTED)
  set_target_properties(AMD::AMD PROPERTIES IMPORTED_LOCATION ${AMD_LIBRARY}
                                            INTERFACE_INCLUDE_DIRECTORIES ${AMD_INCLUDE_DIR})
endif()
