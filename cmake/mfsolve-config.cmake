# find_package(mfsolve) defines mfsolve::mfsolve; with the component Fortran, mfsolve::fortran; and
# with the component MPI, mfsolve::mpi.
include("${CMAKE_CURRENT_LIST_DIR}/mfsolve-targets.cmake")

set(mfsolve_Fortran_FOUND FALSE)
if(TARGET mfsolve::fortran)
  set(mfsolve_Fortran_FOUND TRUE)
endif()

# Only who asks for it needs to have MPI.
set(mfsolve_MPI_FOUND FALSE)
if("MPI" IN_LIST mfsolve_FIND_COMPONENTS
   AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/mfsolve-mpi-targets.cmake")
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/mfsolve-mpi-targets.cmake")
    set(mfsolve_MPI_FOUND TRUE)
  endif()
endif()

foreach(mfsolve_component IN LISTS mfsolve_FIND_COMPONENTS)
  if(mfsolve_FIND_REQUIRED_${mfsolve_component} AND NOT mfsolve_${mfsolve_component}_FOUND)
    set(mfsolve_FOUND FALSE)
    set(mfsolve_NOT_FOUND_MESSAGE "This mfsolve lacks the component ${mfsolve_component}. \
The components are Fortran, which is built where a compiler is found, and MPI, which needs MPI for C \
both when mfsolve is built and now.")
  endif()
endforeach()
