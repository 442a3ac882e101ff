# The stand-ins for PARDISO, MUMPS and SPOOLES, and mfsolve-run, which preloads them. They take only
# headers from the libraries that they replace, and load mfsolve at their first call.
option(MFSOLVE_STANDINS "Build the stand-ins for PARDISO, MUMPS and SPOOLES" ON)
if(NOT MFSOLVE_STANDINS)
  return()
endif()

set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:mfsolve>)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:mfsolve>)
add_compile_definitions(_GNU_SOURCE)
include_directories(. ${PROJECT_SOURCE_DIR}/include)

add_library(standin_shared OBJECT shared/analyze.c shared/library.c shared/report.c shared/system.c)
target_compile_definitions(standin_shared PRIVATE
  MFSOLVE_SONAME="$<TARGET_SONAME_FILE_NAME:mfsolve>")

# add_standin(NAME SOURCE...) builds libmfsolve_NAME.so, and lists it for mfsolve-run.
function(add_standin name)
  string(TOLOWER mfsolve_${name} target)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE standin_shared Threads::Threads ${CMAKE_DL_LIBS} m)
  # nodelete: the analyses that are put by outlive the plug-in that brought the stand-in.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)
  add_dependencies(${target} mfsolve)
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT standins)
  set(files ${files} "\"$<TARGET_FILE_NAME:${target}>\"" PARENT_SCOPE)
  set(replaced ${replaced} ${name} PARENT_SCOPE)
endfunction()

add_standin(PARDISO pardiso/diagonal.c pardiso/entries.c pardiso/phases.c pardiso/solve.c)

find_path(MFSOLVE_MUMPS_HEADERS dmumps_c.h PATH_SUFFIXES mumps MUMPS
          DOC "The folder with the headers of the MUMPS that is to be replaced")
if(MFSOLVE_MUMPS_HEADERS)
  foreach(letter s d c z)
    add_library(standin_${letter}mumps OBJECT mumps/analyze.c mumps/factor.c mumps/jobs.c
                                              mumps/solve.c)
    target_compile_definitions(standin_${letter}mumps PRIVATE ARITHMETIC='${letter}')
    target_include_directories(standin_${letter}mumps SYSTEM PRIVATE ${MFSOLVE_MUMPS_HEADERS})
    list(APPEND arithmetics $<TARGET_OBJECTS:standin_${letter}mumps>)
  endforeach()
  add_standin(MUMPS mumps/version.c ${arithmetics})
else()
  message(STATUS "No stand-in for MUMPS: dmumps_c.h was not found")
endif()

find_path(MFSOLVE_SPOOLES_HEADERS FrontMtx.h PATH_SUFFIXES spooles
          DOC "The folder with the headers of SPOOLES 2.2")
if(MFSOLVE_SPOOLES_HEADERS)
  add_standin(SPOOLES spooles/numeric.c spooles/symbolic.c)
  target_include_directories(mfsolve_spooles SYSTEM PRIVATE ${MFSOLVE_SPOOLES_HEADERS})
else()
  message(STATUS "No stand-in for SPOOLES: FrontMtx.h was not found")
endif()

file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
list(JOIN files "," files)
list(JOIN replaced ", " replaced)
add_executable(mfsolve-run run.c)
target_compile_definitions(mfsolve-run PRIVATE
  STANDINS=${files} REPLACED="${replaced}" TO_LIBRARIES="${to_libraries}")
install(TARGETS mfsolve-run RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT standins)
