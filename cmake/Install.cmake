# An install has the shape of the build folder, and can be moved. The command finds the emulator
# by its place, so the folder is `lib` on every distribution, never lib64 or lib/<triplet>.
install(TARGETS millpond millpond_static LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
if(MILLPOND_COMMAND)
    install(TARGETS millpond_cli RUNTIME DESTINATION bin)
endif()
install(TARGETS millpond_emulator LIBRARY DESTINATION lib/millpond/emulator)
install(TARGETS millpond_dropin LIBRARY DESTINATION lib/millpond/dropin)
install(DIRECTORY include/ DESTINATION include)
