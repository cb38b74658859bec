# For a wheel, which needs no codec from the system. The extension links shared libraries, which auditwheel then
# copies in. The command links archives: auditwheel hides a program that needs its copies behind a Python script.
set(BERGY_ARCHIVE_FOLDERS "" CACHE STRING "Where to look first for the codecs' static libraries")

set_source_files_properties(src/format/codec/brotli.c src/format/codec/deflate.c
                            PROPERTIES COMPILE_DEFINITIONS BG_LIBRARY_IS_LINKED)

foreach(file libdeflate.so.0 libbrotlidec.so.1 libbrotlienc.so.1)
  find_library(SHARED_${file} ${file} REQUIRED)
  target_link_libraries(bergy_extension PRIVATE ${SHARED_${file}})
endforeach()

foreach(name zstd lz4 deflate brotlidec brotlienc brotlicommon sqlite3)
  find_library(ARCHIVE_${name} lib${name}.a HINTS ${BERGY_ARCHIVE_FOLDERS} REQUIRED)
  target_link_libraries(bergy_command PRIVATE ${ARCHIVE_${name}})
endforeach()
target_link_options(bergy_command PRIVATE LINKER:--as-needed)

foreach(package libzstd1 liblz4-1 libdeflate0 libbrotli1 libsqlite3-0)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME ${package})
endforeach()
