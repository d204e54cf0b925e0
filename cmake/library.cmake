# librigpipe, shared and static, from the folders' objects; and what `cmake --install` puts in place.
include(CMakePackageConfigHelpers)

get_property(archives GLOBAL PROPERTY RIGPIPE_FOLDERS)
set(objects "")
set(dependencies "")
foreach(archive ${archives})
  list(APPEND objects $<TARGET_OBJECTS:${archive}>)
  get_target_property(linked ${archive} LINK_LIBRARIES)
  list(APPEND dependencies ${linked})
endforeach()
list(REMOVE_ITEM dependencies ${archives})
list(REMOVE_DUPLICATES dependencies)

# Users of the archive get its dependencies as linker flags, which need no CMake packages and suit pkg-config too.
set(flags "")
foreach(dependency ${dependencies})
  if(dependency STREQUAL "Threads::Threads")
    set(dependency pthread)
  elseif(dependency MATCHES "^(.+)::")
    set(dependency ${${CMAKE_MATCH_1}_LIBRARIES})
  endif()
  foreach(library ${dependency})
    get_filename_component(folder ${library} DIRECTORY)
    if(folder AND NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND flags -L${folder})
    endif()
    string(REGEX REPLACE "^.*/lib([^/]+)\\.(so|a)$" "\\1" name ${library})
    list(APPEND flags -l${name})
  endforeach()
endforeach()

# Raise this when a released layout, constant or function changes. tests/python/test_binary_interface.py checks it.
set(soversion 1)

add_library(rigpipe_shared SHARED ${objects})
target_link_libraries(rigpipe_shared PRIVATE ${dependencies})
set_target_properties(rigpipe_shared PROPERTIES EXPORT_NAME rigpipe
  VERSION ${soversion}.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH} SOVERSION ${soversion})

add_library(rigpipe_static STATIC ${objects})
target_link_libraries(rigpipe_static INTERFACE ${flags})
set_target_properties(rigpipe_static PROPERTIES EXPORT_NAME static)

foreach(library rigpipe_shared rigpipe_static)
  add_dependencies(${library} ${archives})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME rigpipe LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

install(TARGETS rigpipe)
install(TARGETS rigpipe_shared rigpipe_static EXPORT rigpipe)
install(FILES ${public_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/rigpipe)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rigpipe)
install(EXPORT rigpipe NAMESPACE rigpipe:: FILE rigpipe-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(rigpipe-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/rigpipe-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN flags " " flags)
configure_file(cmake/rigpipe.pc.in rigpipe.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rigpipe.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
