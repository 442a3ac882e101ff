add_inside_test(faults gpu)
add_inside_test(fallbacks gpu)
add_inside_test(allocations gpu)
target_link_options(test_allocations PRIVATE LINKER:--wrap=malloc,--wrap=calloc
                                             LINKER:--wrap=posix_memalign,--wrap=pthread_create)
add_library(stories OBJECT stories.c)
target_link_libraries(stories PRIVATE test_support)
target_link_libraries(test_faults PRIVATE stories)
target_link_libraries(test_allocations PRIVATE stories)
