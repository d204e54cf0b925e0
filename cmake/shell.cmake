# Installs the shells' completion and the man page.

install(FILES packaging/completion.bash RENAME rigpipe
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/completion.fish RENAME rigpipe.fish
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Debian's zsh searches vendor-completions under /usr. Elsewhere zsh searches site-functions.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES \"^/usr/?$\" AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()
  get_filename_component(data \"${CMAKE_INSTALL_DATADIR}\" ABSOLUTE BASE_DIR \"\${CMAKE_INSTALL_PREFIX}\")
  file(INSTALL \"${PROJECT_SOURCE_DIR}/packaging/completion.zsh\" RENAME _rigpipe
    DESTINATION \"\${data}/zsh/\${folder}\")")

# The page is made by running the program. A sanitizer's runtime may refuse to start on the machine that builds.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "Without CMAKE_CROSSCOMPILING_EMULATOR a cross build has no man page")
elseif(NOT RIGPIPE_SANITIZE)
  set(page ${PROJECT_BINARY_DIR}/rigpipe.1)
  add_custom_command(OUTPUT ${page} ${page}.gz VERBATIM WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS rigpipe packaging/man.sh packaging/man.awk packaging/rigpipe.1.in
    COMMAND bash packaging/man.sh ${page} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:rigpipe>
    COMMAND gzip -9 --no-name --keep --force ${page})
  add_custom_target(man ALL DEPENDS ${page})
  install(FILES ${page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  if(TARGET rigpipe-mpi)
    file(CREATE_LINK rigpipe.1.gz ${PROJECT_BINARY_DIR}/rigpipe-mpi.1.gz SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/rigpipe-mpi.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT mpi)
  endif()
endif()
