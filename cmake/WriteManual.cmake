# cmake -DPROGRAM=... -DVERSION=... -DTEMPLATE=... -DPAGE=... -P WriteManual.cmake
# Takes the manual page's flags and options from `mfsolve --help`, so that the two cannot disagree.
cmake_minimum_required(VERSION 3.18)

execute_process(COMMAND ${PROGRAM} --help OUTPUT_VARIABLE help RESULT_VARIABLE failure)
if(failure OR NOT help MATCHES "\n(\n  -.*)\n\nSolver options.*\n(\n  -.*)\n\nExit status")
  message(FATAL_ERROR "${PROGRAM} --help did not print its flags and then its options:\n${help}")
endif()
set(FLAGS "${CMAKE_MATCH_1}")
set(OPTIONS "${CMAKE_MATCH_2}")

foreach(part FLAGS OPTIONS)
  string(REPLACE "\\" "\\e" text "${${part}}")
  # One line an entry, in which the first double space parts the flag from its meaning.
  string(REGEX REPLACE "\n   +" "  " text "${text}")
  string(REGEX REPLACE "\n  (-[^ =\n]+)(=[^ \n]+| [^ \n]+|)  +"
                       "\n.TP\n\\\\fB\\1\\\\fR\\2\n\\\\&" text "${text}")
  string(REGEX REPLACE "  +" " " text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(STRIP "${text}" ${part})
endforeach()
configure_file(${TEMPLATE} ${PAGE} @ONLY)
file(TOUCH ${PAGE}) # or a page that has not changed would be made again in every build
