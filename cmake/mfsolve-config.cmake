# find_package(mfsolve) defines mfsolve::mfsolve and, with the component Fortran, mfsolve::fortran.
include("${CMAKE_CURRENT_LIST_DIR}/mfsolve-targets.cmake")

set(mfsolve_Fortran_FOUND FALSE)
if(TARGET mfsolve::fortran)
  set(mfsolve_Fortran_FOUND TRUE)
endif()

foreach(mfsolve_component IN LISTS mfsolve_FIND_COMPONENTS)
  if(mfsolve_FIND_REQUIRED_${mfsolve_component} AND NOT mfsolve_${mfsolve_component}_FOUND)
    set(mfsolve_FOUND FALSE)
    set(mfsolve_NOT_FOUND_MESSAGE "This mfsolve was built without the component \
${mfsolve_component}. The only component is Fortran, which is built where a compiler is found.")
  endif()
endforeach()
