# libskua, and what `make install` and `make package` deliver.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(skua_shared SHARED $<TARGET_OBJECTS:skua_api>)
set_target_properties(skua_shared PROPERTIES OUTPUT_NAME skua EXPORT_NAME skua VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_libraries(skua_shared PRIVATE skua_api)
# Worker threads last as long as the process, so dlclose must not unmap their code.
target_link_options(skua_shared PRIVATE -Wl,-z,nodelete)

install(TARGETS skua)
install(TARGETS skua_shared EXPORT skua INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT skua NAMESPACE skua:: FILE skua-config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/skua)
write_basic_package_version_file(skua-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_BINARY_DIR}/skua-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/skua)

# Its paths start from its own place, so that it is right under any prefix and in an unpacked archive.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/skua.pc.in skua.pc @ONLY)
install(FILES ${CMAKE_BINARY_DIR}/skua.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR TGZ)
set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
