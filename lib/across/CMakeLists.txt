# libmfsolve_mpi, which is the whole library and its way across processes, and mfsolve-mpi.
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

add_library(mfsolve_across OBJECT assembly.c calls.c contributions.c deal.c factor.c gather.c
                                  group.c layout.c mapping.c orders.c panels.c pivots.c post.c
                                  route.c solve.c sources.c subtrees.c sweep.c values.c)
target_link_libraries(mfsolve_across PRIVATE mfsolve_internal MPI::MPI_C)
set(across_objects $<TARGET_OBJECTS:mfsolve_across>)
add_typed_objects(mfsolve_arithmetic across_objects LINK mfsolve_internal SOURCES arithmetic.c)

add_library(mfsolve_mpi SHARED ../gpu_module.c ${across_objects} ${MFSOLVE_OBJECTS})
add_library(mfsolve::mpi ALIAS mfsolve_mpi)
target_include_directories(mfsolve_mpi PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(mfsolve_mpi PUBLIC MPI::MPI_C PRIVATE mfsolve_internal ${CMAKE_DL_LIBS})
target_link_options(mfsolve_mpi PRIVATE
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/lib/exports.map)
# It looks for the CUDA module in its own folder.
set_target_properties(mfsolve_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME mpi
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                             INSTALL_RPATH_USE_LINK_PATH ON
                                             ACROSS_OBJECTS "${across_objects}")

# A program with all of the command but its main function.
function(add_program_across name source)
  add_executable(${name} ${ARGN} ${PROJECT_SOURCE_DIR}/${source}
                 "$<FILTER:$<TARGET_OBJECTS:mfsolve_command>,EXCLUDE,/main\\.c\\.o$>")
  target_link_libraries(${name} PRIVATE mfsolve_mpi mfsolve_reading OpenMP::OpenMP_C
                                        Threads::Threads m)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

find_library(MFSOLVE_MUMPS_LIBRARY dmumps)
find_path(MFSOLVE_MUMPS_HEADERS dmumps_c.h)
if(MFSOLVE_TESTS AND MFSOLVE_MUMPS_LIBRARY AND MFSOLVE_MUMPS_HEADERS)
  add_program_across(beside_mumps tools/benchmark/beside_mumps.c EXCLUDE_FROM_ALL)
  target_include_directories(beside_mumps PRIVATE ${PROJECT_SOURCE_DIR} ${MFSOLVE_MUMPS_HEADERS})
  target_link_libraries(beside_mumps PRIVATE ${MFSOLVE_MUMPS_LIBRARY})
endif()

add_program_across(mfsolve_mpi_cli tools/mfsolve/main_mpi.c)
file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(mfsolve_mpi_cli PROPERTIES OUTPUT_NAME mfsolve-mpi
                                                 INSTALL_RPATH "$ORIGIN/${to_library}"
                                                 INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS mfsolve_mpi EXPORT mfsolve-mpi-targets
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT mpi
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT mfsolve-mpi-targets NAMESPACE mfsolve:: DESTINATION ${MFSOLVE_PACKAGE_DIR}
        COMPONENT mpi)
install(TARGETS mfsolve_mpi_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT mpi)
install(FILES ${PROJECT_SOURCE_DIR}/include/mfsolve_mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
        COMPONENT mpi)
