# An install has the shape of the build folder, and can be moved. The command finds the emulator
# by its place, so the folder is `lib` on every distribution, never lib64 or lib/<triplet>.
install(TARGETS millpond_cli millpond millpond_static
    RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(TARGETS millpond_emulator LIBRARY DESTINATION lib/millpond/emulator)
install(TARGETS millpond_dropin LIBRARY DESTINATION lib/millpond/dropin)
install(DIRECTORY include/ DESTINATION include)
