# Each binding uses the public header alone. Python's is built by pip, from pyproject.toml.

# Also for a parent project that has the language, and has asked for no other binding.
if(CMAKE_Fortran_COMPILER_LOADED)
  add_subdirectory(fortran)
endif()

if(MFSOLVE_BINDINGS)
  # Each decides for itself whether it finds what it needs.
  add_subdirectory(ipopt)
  add_subdirectory(petsc)
  add_subdirectory(standins)
endif()
