add_library(accuracy_systems STATIC systems.c)
target_link_libraries(accuracy_systems PUBLIC test_support)

foreach(topic componentwise extremes nullity units drift)
  add_device_tests(${topic})
  target_link_libraries(cases_${topic} PUBLIC accuracy_systems)
endforeach()
