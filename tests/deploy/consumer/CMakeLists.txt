# A user's project, which knows ksztau only as it is installed.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES C CXX)
find_package(ksztau 0.1 REQUIRED)
add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE ksztau::cpu_simulator ksztau::learning)
