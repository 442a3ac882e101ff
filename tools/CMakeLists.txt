find_package(ZLIB REQUIRED)
find_package(LibArchive 3.3.3 REQUIRED)
add_subdirectory(mfsolve/reading)

# The command apart from the library, so that the tests can also link it to a simulated GPU.
add_library(mfsolve_command OBJECT
    mfsolve/arguments.c mfsolve/command.c mfsolve/files.c mfsolve/help.c mfsolve/loaded.c
    mfsolve/main.c mfsolve/outcome.c mfsolve/phrase.c mfsolve/progress_bar.c mfsolve/report.c
    mfsolve/run.c
    mfsolve/models/convection.c mfsolve/models/cylinders.c mfsolve/models/example.c
    mfsolve/models/poisson.c
    mfsolve/writing/destination.c mfsolve/writing/draft.c mfsolve/writing/escape.c
    mfsolve/writing/json.c mfsolve/writing/market.c mfsolve/writing/output.c
    mfsolve/writing/trace.c
    mfsolve/page/accuracy.c mfsolve/page/appendix.c mfsolve/page/history.c mfsolve/page/levels.c
    mfsolve/page/markup.c mfsolve/page/page.c mfsolve/page/patterns.c mfsolve/page/resources.c
    mfsolve/page/style.c mfsolve/page/summary.c mfsolve/page/timeline.c
    ${PROJECT_SOURCE_DIR}/lib/base/spelling.c)
target_include_directories(mfsolve_command PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(mfsolve_command PRIVATE _XOPEN_SOURCE=700)
target_link_libraries(mfsolve_command PUBLIC mfsolve_reading OpenMP::OpenMP_C Threads::Threads m)

file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
add_executable(mfsolve_cli)
target_link_libraries(mfsolve_cli PRIVATE mfsolve_command mfsolve)
set_target_properties(mfsolve_cli PROPERTIES
    OUTPUT_NAME mfsolve
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    INSTALL_RPATH "$ORIGIN/${to_library}")
install(TARGETS mfsolve_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
