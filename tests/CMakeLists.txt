find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_compile_definitions(
  KSZTAU_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  KSZTAU_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# ksztau_test(NAME SOURCES ... LIBRARIES ... [PRECOMPILE ...] [CORES N])
function(ksztau_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CORES" "SOURCES;LIBRARIES;PRECOMPILE")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock_main)
  target_precompile_headers(${name} PRIVATE <gmock/gmock.h> <filesystem> ${arg_PRECOMPILE})
  # Unoptimised tests build in half the time, and their work is in the libraries.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  gtest_discover_tests(${name} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120
    PROPERTIES TIMEOUT 600 PROCESSORS ${arg_CORES})
endfunction()

add_library(ksztau_band_powers STATIC support/band_powers.cc)
target_link_libraries(ksztau_band_powers PUBLIC ksztau_cpu_simulator)

ksztau_test(core_test CORES 2
  SOURCES
    core/base/random_test.cc
    core/cosmo/cosmology_test.cc
    core/device/choose_test.cc
    core/io/safetensors_test.cc
    core/io/shard_test.cc
    core/io/sharding_test.cc
    core/sim/initial_conditions_test.cc
    core/sim/lpt_test.cc
    core/sim/particles_test.cc
    core/sim/projection_test.cc
    core/sim/simulator_test.cc
    core/sim/spec_test.cc
    core/train/curve_test.cc
    core/train/metrics_test.cc
    core/train/recipe_test.cc
    core/train/split_test.cc
    core/train/sweep_test.cc
  LIBRARIES ksztau_band_powers)

ksztau_test(tensor_simulator_test CORES 2
  SOURCES core/sim/tensor_simulator_test.cc
  LIBRARIES ksztau_cpu_simulator ksztau_tensor_simulator)

ksztau_test(learning_test CORES 2
  SOURCES
    core/laplace/posterior_test.cc
    core/nn/head_test.cc
    core/nn/swin_test.cc
    core/reference_test.cc
    core/sky/band_powers_test.cc
    core/sky/cosine_test.cc
    core/sky/summaries_test.cc
    core/sky/telescope_test.cc
    core/train/network_test.cc
    core/train/ridge_test.cc
    core/train/trainer_test.cc
    core/train/trust_test.cc
  LIBRARIES ksztau_learning torch
  PRECOMPILE <torch/nn.h>)

if(NOT TARGET torch_cuda)
  ksztau_test(mock_gpu_test CORES 2
    SOURCES core/device/mock_gpu_test.cc support/mock_gpu.cc
    LIBRARIES ksztau_learning ksztau_tensor_simulator torch)
endif()

ksztau_test(server_test CORES 1
  SOURCES server/machine_test.cc server/predictor_test.cc server/scheduler_test.cc
    server/store_test.cc
  LIBRARIES ksztau_server)
add_dependencies(server_test ksztau-worker)

ksztau_test(client_test CORES 1
  SOURCES client/hub_test.cc client/labels_test.cc client/map_file_test.cc client/sky_test.cc
    client/space_file_test.cc client/text_table_test.cc
  LIBRARIES ksztau_formats ksztau_hub)

ksztau_test(e2e_test CORES 2
  SOURCES e2e/errors_test.cc e2e/inference_test.cc e2e/jobs_test.cc e2e/node_test.cc
    e2e/process.cc e2e/simulate_test.cc e2e/stored_data_test.cc e2e/sweep_test.cc
  LIBRARIES ksztau_api HighFive::HighFive nlohmann_json::nlohmann_json)
add_dependencies(e2e_test ksztau ksztau-node ksztau-server)

add_test(NAME Deploy.FindsOrFetchesAPackageManager
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/deploy/environment_test.sh")

add_test(NAME Deploy.InstallsTheProgramsAndTheLibrary
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/deploy/install_test.sh")
# That test builds it. This tells the linter how.
add_library(consumer OBJECT EXCLUDE_FROM_ALL deploy/consumer/main.cc)
target_link_libraries(consumer PRIVATE ksztau_core)

add_test(NAME Python COMMAND "${KSZTAU_ROOT}/deploy/pytest.sh" --ignore slurm --ignore manual)
add_test(NAME Manual COMMAND "${KSZTAU_ROOT}/deploy/pytest.sh" manual)
add_test(NAME Slurm COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/deploy/slurm_test.sh")
set_tests_properties(Python Manual Slurm PROPERTIES PROCESSORS 2 TIMEOUT 1800 SKIP_RETURN_CODE 77)

find_library(FFTW3F_OMP_LIBRARY fftw3f_omp REQUIRED)
add_executable(simulator_bench bench/simulator_bench.cc)
target_link_libraries(simulator_bench PRIVATE "${FFTW3F_OMP_LIBRARY}" ksztau_cpu_simulator)

add_executable(learning_bench bench/learning_bench.cc)
target_link_libraries(learning_bench PRIVATE ksztau_learning torch)
target_compile_options(learning_bench PRIVATE -O0)

add_executable(zreion_fields reference/zreion_fields.cc)
target_link_libraries(zreion_fields PRIVATE ksztau_cpu_simulator)

# fuzz/run.sh builds it with clang. This keeps it compiling.
add_library(fuzz_parsers OBJECT fuzz/parsers.cc)
target_link_libraries(fuzz_parsers PRIVATE ksztau_formats)
target_compile_options(fuzz_parsers PRIVATE -O0)
