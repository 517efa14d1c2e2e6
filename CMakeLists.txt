cmake_minimum_required(VERSION 3.25)
project(ksztau VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Settings.cmake)
option(KSZTAU_TESTS "Build the tests and benchmarks" ON)

add_subdirectory(core)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(client)
if(KSZTAU_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
