# cmake -DNM=... -DLIBRARY=... -P exported_symbols.cmake
# Fails unless the library exports just the names in exported_symbols.txt.
execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY} OUTPUT_VARIABLE table)
string(REGEX MATCHALL "[^ \n]+\n" exported "${table}")
list(TRANSFORM exported STRIP)
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/exported_symbols.txt listed)
list(SORT exported)
list(SORT listed)
if(NOT exported STREQUAL listed)
  message(FATAL_ERROR "The library exports\n  ${exported}\nbut the list has\n  ${listed}")
endif()
