add_library(doctor_support STATIC support.c json.c)
set_target_properties(doctor_support PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(doctor_support PUBLIC
    millpond_commands millpond_test_command millpond_test_texts)
target_compile_definitions(doctor_support PUBLIC DRIVERS_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

foreach(name verdicts timing exam command gpu)
    add_executable(doctor_${name} ${name}.c)
    target_link_libraries(doctor_${name} PRIVATE doctor_support)
    set_target_properties(doctor_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
add_dependencies(doctor_exam millpond_emulator)
add_dependencies(doctor_command millpond_cli millpond_emulator)
add_dependencies(doctor_gpu millpond_cli)

# Three drivers that do not work: the toolkit's stub, one without its calls, and one cut short.
if(WIN32)
    set(driver nvcuda.dll)
else()
    set(driver libcuda.so.1)
endif()
foreach(name stub hollow)
    add_library(doctor_${name} MODULE ${name}.c)
    target_include_directories(doctor_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    set_target_properties(doctor_${name} PROPERTIES OUTPUT_NAME ${driver} PREFIX "" SUFFIX ""
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
    add_dependencies(doctor_command doctor_${name})
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/empty/${driver} "")

add_test(NAME doctor.verdicts COMMAND doctor_verdicts)
add_test(NAME doctor.timing COMMAND doctor_timing)

set(emulator LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator)
add_test(NAME doctor.command.emulator COMMAND doctor_command)
set_tests_properties(doctor.command.emulator PROPERTIES LABELS emulator ENVIRONMENT ${emulator})
foreach(profile default drive)
    add_test(NAME doctor.exam.${profile} COMMAND doctor_exam)
    set_tests_properties(doctor.exam.${profile} PROPERTIES LABELS emulator
        ENVIRONMENT "${emulator};MILLPOND_EMULATOR_PROFILE=${profile}")
endforeach()

# Rounding and the context's memory are read from the whole device, which other tests would disturb.
add_test(NAME doctor.gpu COMMAND doctor_gpu)
set_tests_properties(doctor.gpu PROPERTIES LABELS gpu RUN_SERIAL ON)
