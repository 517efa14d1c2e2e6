find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Torch REQUIRED GLOBAL)
find_library(FFTW3F_LIBRARY fftw3f REQUIRED)
find_path(FFTW3_INCLUDE_DIR fftw3.h REQUIRED)

# The science that needs neither FFTW nor LibTorch.
add_library(ksztau_core STATIC
  base/random.cc
  cosmo/cosmology.cc
  cosmo/ionization_history.cc
  cosmo/linear_power.cc
  io/safetensors.cc
  io/shard.cc
  sim/cpu/layout.cc
  sim/filters.cc
  sim/light_cone.cc
  sim/radial_table.cc
  sim/sightlines.cc
  sim/spec.cc
  train/footprint.cc
  train/metrics.cc
  train/model_card.cc
  train/recipe.cc
  train/split.cc)
target_link_libraries(ksztau_core PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

# Link this before ksztau_learning: MKL, which LibTorch brings, exports FFTW's names too.
add_library(ksztau_cpu_simulator STATIC
  sim/cpu/columns.cc
  sim/cpu/deposit.cc
  sim/cpu/initial_conditions.cc
  sim/cpu/line_fft.cc
  sim/cpu/lpt.cc
  sim/cpu/particles.cc
  sim/cpu/plane_fft.cc
  sim/cpu/plane_pool.cc
  sim/cpu/projection.cc
  sim/cpu/simulator.cc
  sim/cpu/tile.cc
  sim/cpu/workspace.cc
  sim/cpu/zreion.cc)
# Fast math unlocks glibc's vector logarithm and cosine. Roots and divisions stay exact.
target_compile_options(ksztau_cpu_simulator PRIVATE -ffast-math -mrecip=none)
target_include_directories(ksztau_cpu_simulator SYSTEM PRIVATE "${FFTW3_INCLUDE_DIR}")
target_link_libraries(ksztau_cpu_simulator
  PUBLIC ksztau_core "${FFTW3F_LIBRARY}"
  PRIVATE OpenMP::OpenMP_CXX mvec ${CMAKE_DL_LIBS})

add_library(ksztau_learning STATIC
  laplace/evidence.cc
  laplace/full_posterior.cc
  laplace/kronecker_posterior.cc
  nn/head.cc
  nn/swin.cc
  sky/summaries.cc
  train/examples.cc
  train/model.cc
  train/network.cc
  train/trainer.cc)
target_link_libraries(ksztau_learning PUBLIC ksztau_core PRIVATE torch)
target_precompile_headers(ksztau_learning PRIVATE <torch/nn.h>)
ksztau_build_quickly(ksztau_learning)
