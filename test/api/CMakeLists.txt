foreach(topic errors process progress timeline)
  add_device_tests(${topic})
endforeach()
add_gpu_tests(on_gpu)
add_real_gpu_test(stream)
add_quiet_test(exported_symbols ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:mfsolve>
               -P ${CMAKE_CURRENT_SOURCE_DIR}/exported_symbols.cmake)
