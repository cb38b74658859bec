# Each tests/<folder>/test_<name>.c is one program, <folder>_<name>, which sees the library's insides.
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ../src ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test_support PUBLIC bergy_static ${CMOCKA_LIBRARY})

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "test_(.*)\\.c$" "\\1" name ${source})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# It takes the place of some of the C library's functions, so only these programs get it.
file(GLOB harness_sources CONFIGURE_DEPENDS reliability/harness/*.c)
add_library(reliability_harness OBJECT ${harness_sources})
target_link_libraries(reliability_harness PUBLIC test_support)
foreach(name faults kills large_file power_loss)
  target_link_libraries(reliability_${name} PRIVATE reliability_harness)
endforeach()

# The Python tests in sanitized/ run this one.
add_executable(probe sanitized/probe.c)
target_link_libraries(probe PRIVATE test_support)

add_subdirectory(fuzz)
