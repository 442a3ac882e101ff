# The readers, and the containers that they fill. Whoever links them supplies outcome.c.
add_library(mfsolve_reading STATIC
    ../input.c
    ../matrix.c
    boeing.c
    boeing_cards.c
    boeing_header.c
    card.c
    columns.c
    contents.c
    decimal.c
    dialect.c
    elements.c
    facts.c
    formats.c
    heading.c
    market.c
    market_header.c
    number.c
    record.c
    slice.c
    source.c
    table.c
    text.c
    traits.c
    triplets.c
    words.c)
target_include_directories(mfsolve_reading PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(mfsolve_reading PRIVATE _GNU_SOURCE)
target_link_libraries(mfsolve_reading PRIVATE OpenMP::OpenMP_C ZLIB::ZLIB m)
