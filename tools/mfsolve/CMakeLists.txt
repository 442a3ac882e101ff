target_sources(mfsolve_command PRIVATE
    destination.c
    draft.c
    escape.c
    files.c
    phrase.c
    progress_bar.c
    ${PROJECT_SOURCE_DIR}/lib/spelling.c
    page/accuracy.c
    page/appendix.c
    page/levels.c
    page/markup.c
    page/page.c
    page/patterns.c
    page/resources.c
    page/style.c
    page/summary.c
    page/timeline.c)
target_link_libraries(mfsolve_command PUBLIC Threads::Threads)
