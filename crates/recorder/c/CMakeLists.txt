# Gives a firmware's build the target `tracewire_recorder`:
#
#   set(TRACEWIRE_RUST_TARGET thumbv7em-none-eabihf)
#   add_subdirectory(tracewire/crates/recorder/c recorder)
#   target_link_libraries(firmware PRIVATE tracewire_recorder)

cmake_minimum_required(VERSION 3.20)

if(NOT TRACEWIRE_RUST_TARGET)
  message(FATAL_ERROR "Set TRACEWIRE_RUST_TARGET to Rust's name for the core, such as thumbv7em-none-eabihf")
endif()
set(TRACEWIRE_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}" CACHE PATH "Where cargo builds")
set(archive "${TRACEWIRE_TARGET_DIR}/${TRACEWIRE_RUST_TARGET}/release/libtracewire_recorder.a")

add_custom_target(tracewire_recorder_archive
  COMMAND cargo build --quiet --locked --release --target "${TRACEWIRE_RUST_TARGET}" --target-dir "${TRACEWIRE_TARGET_DIR}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  BYPRODUCTS "${archive}"
  VERBATIM)

add_library(tracewire_recorder INTERFACE)
add_dependencies(tracewire_recorder tracewire_recorder_archive)
target_include_directories(tracewire_recorder INTERFACE include)
target_link_libraries(tracewire_recorder INTERFACE "${archive}")
target_link_options(tracewire_recorder INTERFACE -Wl,--gc-sections -Wl,-z,noexecstack)
