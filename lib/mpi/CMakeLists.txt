# libmfsolve_mpi, which is the whole library and its way across processes.
set(MFSOLVE_MPI AUTO CACHE STRING "Build for MPI too: AUTO (where it is found), ON or OFF")
# A project that includes this one gets MPI only if it asks.
if(MFSOLVE_WHEEL OR (MFSOLVE_MPI STREQUAL "AUTO" AND NOT top_level))
  return()
endif()
if(MFSOLVE_MPI STREQUAL "AUTO")
  find_package(MPI 3.0 QUIET COMPONENTS C)
elseif(MFSOLVE_MPI)
  find_package(MPI 3.0 REQUIRED COMPONENTS C)
endif()
if(NOT MFSOLVE_MPI OR NOT MPI_C_FOUND)
  return()
endif()

add_library(layer_mpi OBJECT
  assembly.c calls.c commands.c contributions.c crossings.c entries.c factor.c gather.c
  gpu_blocks.c group.c layout.c mailbox.c mapping.c node.c panels.c pivots.c route.c scatter.c
  solve.c sources.c subtrees.c sweep.c values.c vectors.c)
target_link_libraries(layer_mpi PRIVATE mfsolve_internal MPI::MPI_C)
set(mpi_objects $<TARGET_OBJECTS:layer_mpi>)
add_typed_objects(layer_mpi mpi_objects LINK mfsolve_internal SOURCES arithmetic.c)

add_library(mfsolve_mpi SHARED ../device/module.c ${mpi_objects} ${MFSOLVE_OBJECTS})
add_library(mfsolve::mpi ALIAS mfsolve_mpi)
target_include_directories(mfsolve_mpi PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(mfsolve_mpi PUBLIC MPI::MPI_C PRIVATE mfsolve_internal ${CMAKE_DL_LIBS})
target_link_options(mfsolve_mpi PRIVATE
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/lib/api/exports.map)
# It looks for the CUDA module in its own folder.
set_target_properties(mfsolve_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME mpi
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                             INSTALL_RPATH_USE_LINK_PATH ON
                                             MPI_OBJECTS "${mpi_objects}")

install(TARGETS mfsolve_mpi EXPORT mfsolve-mpi-targets
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT mpi
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT mfsolve-mpi-targets NAMESPACE mfsolve:: DESTINATION ${MFSOLVE_PACKAGE_DIR}
        COMPONENT mpi)
install(FILES ${PROJECT_SOURCE_DIR}/include/mfsolve_mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
        COMPONENT mpi)
