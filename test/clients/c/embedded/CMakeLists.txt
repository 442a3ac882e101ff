# A user's project that has mfsolve's sources as a subfolder, and habits of its own.
cmake_minimum_required(VERSION 3.18)
project(embedded LANGUAGES C Fortran)
enable_testing()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libraries)

set(settings CMAKE_BUILD_TYPE CMAKE_C_FLAGS CMAKE_C_STANDARD CMAKE_EXPORT_COMPILE_COMMANDS
             CMAKE_INSTALL_LIBDIR CMAKE_MODULE_PATH CMAKE_POSITION_INDEPENDENT_CODE CPACK_GENERATOR)
foreach(setting ${settings})
  set(earlier_${setting} "${${setting}}")
endforeach()

add_subdirectory(${MFSOLVE_SOURCES} mfsolve EXCLUDE_FROM_ALL)

foreach(setting ${settings})
  if(NOT "${${setting}}" STREQUAL "${earlier_${setting}}")
    message(FATAL_ERROR "mfsolve changed ${setting} to '${${setting}}'")
  endif()
endforeach()
foreach(target test_support small_system mfsolve_ipopt)
  if(TARGET ${target})
    message(FATAL_ERROR "mfsolve brought the target ${target}")
  endif()
endforeach()

add_executable(from_c ${MFSOLVE_SOURCES}/examples/small_system.c)
target_link_libraries(from_c PRIVATE mfsolve::mfsolve m)
set(options "$<TARGET_PROPERTY:from_c,COMPILE_OPTIONS>")
file(GENERATE OUTPUT inherited.txt CONTENT "${options}$<TARGET_PROPERTY:from_c,COMPILE_DEFINITIONS>"
     CONDITION $<COMPILE_LANGUAGE:C>)

add_executable(from_fortran ${MFSOLVE_SOURCES}/examples/springs.f90)
target_link_libraries(from_fortran PRIVATE mfsolve::fortran)
