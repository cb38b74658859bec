# Each targets/<name>.c feeds bytes to some parsers. fuzz_replay gives them the inputs in faults/<name>/, and
# with BERGY_FUZZ, the program `fuzzer` gives them libFuzzer's.
file(GLOB fuzz_sources CONFIGURE_DEPENDS harness/*.c targets/*.c)
add_library(fuzz_targets OBJECT ${fuzz_sources})
target_include_directories(fuzz_targets PUBLIC .. ../../src PRIVATE ../..)
target_link_libraries(fuzz_targets PUBLIC bergy_static)

# The linker sends the calls of each function that has a FUZZ_STAND_IN there.
foreach(source ${fuzz_sources})
  file(STRINGS ${source} stand_ins REGEX "^FUZZ_STAND_IN\\(")
  if(stand_ins)
    list(TRANSFORM stand_ins REPLACE "^FUZZ_STAND_IN\\((.*)\\).*" "LINKER:--wrap=\\1")
    target_link_options(fuzz_targets INTERFACE ${stand_ins})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  endif()
endforeach()

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets bergy_command_objects)

file(GLOB fault_folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/faults faults/*)
foreach(target ${fault_folders})
  file(GLOB faults CONFIGURE_DEPENDS faults/${target}/*)
  add_test(NAME fuzz_${target} COMMAND fuzz_replay ${target} ${faults})
  set_tests_properties(fuzz_${target} PROPERTIES TIMEOUT 300)
endforeach()

# Every build compiles these, but only clang's can link them.
add_library(fuzz_entry OBJECT libfuzzer.c mutate.c)
target_link_libraries(fuzz_entry PRIVATE fuzz_targets)
if(BERGY_FUZZ)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry fuzz_targets bergy_command_objects)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer LINKER:--wrap=__ubsan_handle_pointer_overflow)
  # Coverage of the harness would only mislead the search.
  target_compile_options(fuzz_targets PRIVATE -fno-sanitize=fuzzer-no-link)
  target_compile_options(fuzz_entry PRIVATE -fno-sanitize=fuzzer-no-link)
endif()
