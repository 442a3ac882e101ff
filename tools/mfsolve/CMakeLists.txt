target_sources(mfsolve_command PRIVATE
    destination.c
    draft.c
    escape.c
    files.c
    progress_bar.c
    spelling.c)
target_link_libraries(mfsolve_command PUBLIC Threads::Threads)
