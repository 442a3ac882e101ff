find_package(Python3 3.8 COMPONENTS Interpreter)
if(NOT Python3_Interpreter_FOUND)
    message(STATUS "Python 3 not found: the tests of the command are left out")
    return()
endif()

foreach(topic examples output reading usage verdicts)
    add_test(NAME cli_${topic}
        COMMAND Python3::Interpreter -B -m unittest test_${topic}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(cli_${topic} PROPERTIES
        ENVIRONMENT "MFSOLVE_COMMAND=$<TARGET_FILE:mfsolve_cli>"
        TIMEOUT 300)
endforeach()
