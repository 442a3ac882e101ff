# add_typed_objects(NAME LIST SOURCES file... [LINK target...] [OPTIONS flag...]) compiles the files
# once for each scalar type of kernels/types.h, as the targets NAME_0 to NAME_5, and appends their
# objects to the variable LIST.
include(CheckCCompilerFlag)
# Else each complex product is a call, to treat infinities that the scaling has ruled out.
check_c_compiler_flag(-fcx-fortran-rules MFSOLVE_HAS_PLAIN_COMPLEX)

function(add_typed_objects name list)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "SOURCES;LDU_SOURCES;LINK;OPTIONS")
  set(objects ${${list}})
  foreach(type RANGE 5)
    set(target ${name}_${type})
    add_library(${target} OBJECT ${given_SOURCES})
    if(given_LDU_SOURCES AND type LESS 4) # no Hermitian matrix has an LU
      target_sources(${target} PRIVATE ${given_LDU_SOURCES})
    endif()
    target_link_libraries(${target} PRIVATE ${given_LINK})
    target_compile_definitions(${target} PRIVATE SCALAR_TYPE=${type})
    target_compile_options(${target} PRIVATE ${given_OPTIONS})
    if(type GREATER 0)
      # Scales and tolerances are doubles in every type, and narrowing them is meant.
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C>:-Wno-float-conversion>)
    endif()
    if(type GREATER 1 AND MFSOLVE_HAS_PLAIN_COMPLEX)
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C>:-fcx-fortran-rules>)
    endif()
    list(APPEND objects $<TARGET_OBJECTS:${target}>)
  endforeach()
  set(${list} ${objects} PARENT_SCOPE)
endfunction()
