option(MFSOLVE_FUZZ "Link the fuzzers with libFuzzer, which takes clang" OFF)

# The readers again, with a window so small that short files cross its edges, and on one thread.
get_target_property(folder mfsolve_reading SOURCE_DIR)
get_target_property(sources mfsolve_reading SOURCES)
list(TRANSFORM sources PREPEND ${folder}/)
find_package(ZLIB REQUIRED)
add_library(fuzzed_readers STATIC ${sources})
# clang-tidy must find each file once only.
set_target_properties(fuzzed_readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(fuzzed_readers PUBLIC
    $<TARGET_PROPERTY:mfsolve_reading,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(fuzzed_readers PUBLIC _GNU_SOURCE WINDOW_SIZE=512)
target_compile_options(fuzzed_readers PRIVATE -Wno-unknown-pragmas)
target_link_libraries(fuzzed_readers PUBLIC ZLIB::ZLIB m)
if(MFSOLVE_FUZZ)
    target_compile_options(fuzzed_readers PUBLIC -fsanitize=fuzzer-no-link)
    target_link_options(fuzzed_readers PUBLIC -fsanitize=fuzzer)
endif()

add_library(fuzz_harness OBJECT harness.c)
target_link_libraries(fuzz_harness PUBLIC fuzzed_readers)

add_custom_target(fuzzers)
foreach(reader boeing columns market triplets)
    add_executable(fuzz_${reader} ${reader}.c)
    target_link_libraries(fuzz_${reader} PRIVATE fuzz_harness)
    if(NOT MFSOLVE_FUZZ)
        target_sources(fuzz_${reader} PRIVATE replay.c)
    endif()
    add_dependencies(fuzzers fuzz_${reader})
    file(GLOB seeds CONFIGURE_DEPENDS seeds/${reader}/*)
    add_test(NAME fuzz_${reader} COMMAND fuzz_${reader} ${seeds})
endforeach()
