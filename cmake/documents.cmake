# Installs the manual, the licence and the sample rig, laid out as in the source so that their links hold.
if(SKBUILD)
  set(folder ${SKBUILD_DATA_DIR}/share/doc/rigpipe)
else()
  set(folder ${CMAKE_INSTALL_DOCDIR})
endif()

install(FILES README.md CHANGELOG.md LICENSE NOTICE DESTINATION ${folder})
install(DIRECTORY docs DESTINATION ${folder})
file(GLOB programs CONFIGURE_DEPENDS samples/CMakeLists.txt samples/*.c samples/*.cu samples/*.py)
install(FILES ${programs} DESTINATION ${folder}/samples)
install(DIRECTORY samples/cal samples/shots samples/stereo DESTINATION ${folder}/samples)
