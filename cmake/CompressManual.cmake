# Run by CPack on the files that it is about to pack: Debian keeps its manual pages gzipped.
file(GLOB_RECURSE pages ${CPACK_TEMPORARY_DIRECTORY}/*/mfsolve.1)
foreach(page ${pages})
  execute_process(COMMAND gzip --best --no-name ${page} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
