find_package(OpenMP REQUIRED COMPONENTS CXX)
find_library(FFTW3F_LIBRARY fftw3f REQUIRED)
find_path(FFTW3_INCLUDE_DIR fftw3.h REQUIRED)

# Link this before any user of LibTorch: MKL, which that brings, exports FFTW's names too.
add_library(ksztau_cpu_simulator STATIC
  columns.cc
  deposit.cc
  initial_conditions.cc
  line_fft.cc
  lpt.cc
  particles.cc
  plane_fft.cc
  plane_pool.cc
  projection.cc
  simulator.cc
  tile.cc
  workspace.cc
  zreion.cc)
# Fast math unlocks glibc's vector logarithm and cosine. Roots and divisions stay exact.
target_compile_options(ksztau_cpu_simulator PRIVATE -ffast-math -mrecip=none)
target_include_directories(ksztau_cpu_simulator SYSTEM PRIVATE "${FFTW3_INCLUDE_DIR}")
target_link_libraries(ksztau_cpu_simulator
  PUBLIC ksztau_core "${FFTW3F_LIBRARY}"
  PRIVATE OpenMP::OpenMP_CXX mvec ${CMAKE_DL_LIBS})
