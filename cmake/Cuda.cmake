# Enables CUDA if an nvcc works, and sets KSZTAU_NVCC to say so. Include it in
# the top folder, before LibTorch is looked for.
include_guard(GLOBAL)
include(CheckLanguage)

# nvcc refuses GCC 16, and is then left to the host compiler that it was installed with.
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  set(ENV{CUDAHOSTCXX} "${CMAKE_CXX_COMPILER}")
endif()
check_language(CUDA)
set(KSZTAU_NVCC false)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  # An older host compiler's libstdc++ must not be linked in place of the newer one.
  list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES INCLUDE REGEX "/targets/|cuda")
  # Earlier ones do not know C++20.
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    set(KSZTAU_NVCC true)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)  # CMake knows this from 3.25.2.
  endif()
endif()
