# Enables CUDA if an nvcc works with the C++ compiler, and sets KSZTAU_NVCC to say so. Include it in
# the top folder, before LibTorch is looked for.
include_guard(GLOBAL)
include(CheckLanguage)

set(ENV{CUDAHOSTCXX} "${CMAKE_CXX_COMPILER}")
check_language(CUDA)
set(KSZTAU_NVCC false)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  # Earlier ones do not know C++20.
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    set(KSZTAU_NVCC true)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)  # CMake knows this from 3.25.2.
  endif()
endif()
