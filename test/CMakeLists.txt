# The library with a simulated GPU in the CUDA module's place, and the command on top of that.
add_library(mfsolve_simulated STATIC simulator/device.c simulator/fronts.c ${MFSOLVE_OBJECTS})
target_link_libraries(mfsolve_simulated PUBLIC mfsolve_internal)
add_executable(mfsolve-simulated)
target_link_libraries(mfsolve-simulated PRIVATE mfsolve_command mfsolve_simulated)

add_subdirectory(cli)
