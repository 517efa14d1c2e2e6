# The including project supplies fmt::fmt and nlohmann_json::nlohmann_json, and includes the files of
# cmake/.
find_package(OpenMP REQUIRED COMPONENTS CXX)
# A LibTorch for CUDA would probe for a GPU, and leave its flags for our kernels.
block()
  set(TORCH_CUDA_ARCH_LIST 8.0)
  find_package(Torch REQUIRED GLOBAL)
endblock()

# Datasets and models record the commit. HEAD's log changes with it, and brings CMake back here.
set(KSZTAU_COMMIT "" CACHE STRING "The commit, for a copy of the source that has no .git")
set(commit "${KSZTAU_COMMIT}")
set(head_log "${KSZTAU_ROOT}/.git/logs/HEAD")
if(EXISTS "${head_log}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${head_log}")
  execute_process(COMMAND git rev-parse --short=12 HEAD WORKING_DIRECTORY "${KSZTAU_ROOT}"
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
set(code_version "${PROJECT_VERSION}")
if(NOT commit STREQUAL "")
  string(APPEND code_version "+${commit}")
endif()
configure_file(base/version.cc.in version.cc @ONLY)

# The science that needs neither FFTW nor LibTorch.
add_library(ksztau_core STATIC
  "${CMAKE_CURRENT_BINARY_DIR}/version.cc"
  base/random.cc
  cosmo/cosmology.cc
  cosmo/ionization_history.cc
  cosmo/linear_power.cc
  device/choose.cc
  io/files.cc
  io/safetensors.cc
  io/shard.cc
  io/sharding.cc
  nn/pretrained_layout.cc
  sim/cpu/layout.cc
  sim/filters.cc
  sim/light_cone.cc
  sim/motion.cc
  sim/radial_table.cc
  sim/sightlines.cc
  sim/simulator.cc
  sim/spec.cc
  sim/tensor/layout.cc
  sky/experiment.cc
  train/cache_plan.cc
  train/curve.cc
  train/footprint.cc
  train/metrics.cc
  train/model_card.cc
  train/recipe.cc
  train/settings.cc
  train/split.cc
  train/sweep.cc)
target_link_libraries(ksztau_core PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

# The simulator for GPUs. Its kernels need no LibTorch, and build for a GPU only where nvcc is.
add_library(ksztau_kernels STATIC sim/tensor/launch.cc)
target_compile_definitions(ksztau_kernels PUBLIC KSZTAU_NVCC=${KSZTAU_NVCC})
target_link_libraries(ksztau_kernels PUBLIC ksztau_core PRIVATE OpenMP::OpenMP_CXX)
if(KSZTAU_NVCC)
  set(KSZTAU_CUDA_ARCHITECTURES all-major CACHE STRING "The GPUs to compile for, as CMake names them")
  target_sources(ksztau_kernels PRIVATE device/nvcc.cu sim/tensor/launch_on_gpu.cu)
  set_target_properties(ksztau_kernels PROPERTIES
    CUDA_STANDARD 20 CUDA_ARCHITECTURES "${KSZTAU_CUDA_ARCHITECTURES}")
  # 1675 objects to the hints that are meant for GCC.
  target_compile_options(ksztau_kernels PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--diag-suppress=1675;-Wno-deprecated-gpu-targets>")
endif()

add_library(ksztau_tensor_simulator STATIC
  device/survey.cc
  sim/tensor/check.cc
  sim/tensor/projection.cc
  sim/tensor/simulator.cc
  sim/tensor/transforms.cc)
target_link_libraries(ksztau_tensor_simulator PUBLIC ksztau_kernels PRIVATE torch)

# The models' own loops for processors. Fast math unlocks glibc's vector functions.
add_library(ksztau_host_kernels STATIC
  nn/cpu/attention.cc
  nn/cpu/dense.cc
  nn/cpu/in_parallel.cc
  nn/cpu/layer_norm.cc
  nn/cpu/small_matrix.cc
  sky/cpu/rows.cc)
target_compile_options(ksztau_host_kernels PRIVATE -ffast-math -mrecip=none)
target_link_libraries(ksztau_host_kernels PRIVATE OpenMP::OpenMP_CXX mvec)

add_library(ksztau_learning STATIC
  io/tensors.cc
  laplace/evidence.cc
  laplace/factored_posterior.cc
  laplace/full_posterior.cc
  nn/check.cc
  nn/head.cc
  nn/layers.cc
  nn/pretrained.cc
  nn/swin.cc
  nn/window_attention.cc
  sky/band_powers.cc
  sky/cosine.cc
  sky/map_filter.cc
  sky/summaries.cc
  sky/telescope.cc
  train/adam.cc
  train/calibration.cc
  train/checkpoint.cc
  train/evaluation.cc
  train/examples.cc
  train/fit.cc
  train/head_laplace.cc
  train/leaks.cc
  train/model.cc
  train/network.cc
  train/online.cc
  train/ridge.cc
  train/token_cache.cc
  train/trainer.cc
  train/trust.cc
  train/width.cc)
target_link_libraries(ksztau_learning PUBLIC ksztau_core
  PRIVATE ksztau_host_kernels torch nlohmann_json::nlohmann_json)
# Its users see the kernels' headers, whose hints need no OpenMP library.
target_compile_options(ksztau_learning PUBLIC -fopenmp-simd)
target_precompile_headers(ksztau_learning PRIVATE <torch/nn.h>)
target_precompile_headers(ksztau_tensor_simulator PRIVATE <ATen/ATen.h>)
ksztau_build_quickly(ksztau_learning ksztau_tensor_simulator)
