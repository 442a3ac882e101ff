add_executable(test_numbers test_numbers.c)
target_link_libraries(test_numbers PRIVATE mfsolve_reading test_support)
add_test(NAME numbers COMMAND test_numbers)

find_package(Python3 3.8 COMPONENTS Interpreter)
if(NOT Python3_Interpreter_FOUND)
    message(STATUS "Python 3 not found: the tests of the command are left out")
    return()
endif()

foreach(topic abaqus archives bare_numbers boeing complex examples market output petsc reading
              saved schur scipy unsymmetric usage verdicts)
    add_test(NAME cli_${topic}
        COMMAND Python3::Interpreter -B -m unittest test_${topic}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(cli_${topic} PROPERTIES
        ENVIRONMENT "MFSOLVE_COMMAND=$<TARGET_FILE:mfsolve_cli>"
        TIMEOUT 300)
endforeach()

function(add_command_test name tests program)
    add_test(NAME ${name}
        COMMAND Python3::Interpreter -B -m unittest ${tests}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "MFSOLVE_COMMAND=$<TARGET_FILE:${program}>"
        TIMEOUT 300)
endfunction()
add_command_test(cli_files test_files mfsolve_cli)
add_command_test(cli_iterating test_iterating.Iterating mfsolve_cli)
add_command_test(cli_page test_page.Host mfsolve_cli)
add_command_test(cli_page_simulated test_page.SimulatedGpu mfsolve-simulated)
add_command_test(cli_progress test_progress mfsolve_cli)
add_command_test(cli_trace test_trace.Host mfsolve_cli)
add_command_test(cli_trace_simulated test_trace.SimulatedGpu mfsolve-simulated)

# The benchmark compiles its driver itself, which must be sanitized if the library is.
string(JOIN " " driver_flags ${c_flags})
set(environment "MFSOLVE_BUILD=$<TARGET_FILE_DIR:mfsolve>" "CC=${CMAKE_C_COMPILER}"
                "CFLAGS=${driver_flags}")
# Python cannot load a sanitized library.
if(NOT MFSOLVE_SANITIZE)
    add_library(mfsolve_simulated_module MODULE ${MFSOLVE_OBJECTS})
    target_link_libraries(mfsolve_simulated_module PRIVATE mfsolve_simulated)
    set_target_properties(mfsolve_simulated_module PROPERTIES OUTPUT_NAME mfsolve)
    list(APPEND environment "MFSOLVE_SIMULATED=$<TARGET_FILE_DIR:mfsolve_simulated_module>")
endif()
add_test(NAME cli_benchmark
    COMMAND Python3::Interpreter -B -m unittest -v test_benchmark
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(cli_benchmark PROPERTIES
    ENVIRONMENT "${environment}"
    SKIP_REGULAR_EXPRESSION "needs numpy and scipy"
    TIMEOUT 300)
