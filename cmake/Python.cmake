# The extension module. It uses the stable ABI, so one build serves Python 3.10 and later.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB extension_sources CONFIGURE_DEPENDS python/native/*.c)
add_library(bergy_extension MODULE ${extension_sources})
target_compile_definitions(bergy_extension PRIVATE Py_LIMITED_API=0x030A0000)
target_link_libraries(bergy_extension PRIVATE bergy_static Python::Module)
# Its copy of the library must not mix with another that the process has loaded.
target_link_options(bergy_extension PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(bergy_extension PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so)

if(SKBUILD)
  install(TARGETS bergy_extension DESTINATION bergy)
  install(TARGETS bergy_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  # Beside the sources, so that python/ imports as it stands.
  set_target_properties(bergy_extension PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/bergy)
endif()
