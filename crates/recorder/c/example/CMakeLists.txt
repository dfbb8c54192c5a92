# cmake -S crates/recorder/c/example -B build && cmake --build build

cmake_minimum_required(VERSION 3.20)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(example C)

set(core -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16)
set(TRACEWIRE_RUST_TARGET thumbv7em-none-eabihf)
add_subdirectory(.. recorder)

add_executable(example.elf main.c board.c)
target_compile_options(example.elf PRIVATE ${core} -std=c11 -Os -Wall -Wextra -Wpedantic -Werror)
target_link_options(example.elf PRIVATE ${core} -nostartfiles --specs=nano.specs -T${CMAKE_CURRENT_SOURCE_DIR}/board.ld)
target_link_libraries(example.elf PRIVATE tracewire_recorder)
