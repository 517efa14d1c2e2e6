# Part of the whole build, and also a project of its own for deploy/gpu-node.sh, which needs nothing
# but compilers, a LibTorch and three libraries' headers. Nothing can be installed on such a node, so
# core and this folder keep to what CMake 3.25 and GCC 12 know.
cmake_minimum_required(VERSION 3.25...4.4)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(../cmake/Version.cmake)
  project(ksztau VERSION ${KSZTAU_VERSION} LANGUAGES C CXX)
  include(../cmake/Settings.cmake)
  include(../cmake/Cuda.cmake)

  foreach(library fmt::fmt nlohmann_json::nlohmann_json CLI11::CLI11)
    add_library(${library} INTERFACE IMPORTED)
  endforeach()
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
  # Ahead of LibTorch's own copy of fmt, so that every file sees the same one.
  include_directories(SYSTEM BEFORE "${KSZTAU_HEADERS}")
  add_subdirectory(../core core)
endif()

add_executable(ksztau-node check.cc main.cc steps.cc)
# The LibTorch of pip exports parts of std::filesystem, some of which crash, so it must come later.
target_link_options(ksztau-node PRIVATE LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)
target_link_libraries(ksztau-node PRIVATE
  ksztau_tensor_simulator ksztau_learning CLI11::CLI11 nlohmann_json::nlohmann_json)
ksztau_build_quickly(ksztau-node)
