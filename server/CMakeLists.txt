find_package(prometheus-cpp CONFIG REQUIRED GLOBAL)
find_package(SQLiteCpp REQUIRED GLOBAL)
find_package(spdlog REQUIRED GLOBAL)

# What the server and the worker share.
add_library(ksztau_shared STATIC
  shared/builtin_model.cc
  shared/data_folder.cc
  shared/records.cc
  shared/specs.cc)
ksztau_generate(ksztau_shared "${KSZTAU_ROOT}" server/shared/protocol)
target_link_libraries(ksztau_shared PUBLIC ksztau_learning ksztau_messages)

add_executable(ksztau-worker worker/learning_task.cc worker/main.cc worker/tasks.cc)
target_link_libraries(ksztau-worker
  PRIVATE ksztau_cpu_simulator ksztau_tensor_simulator ksztau_learning ksztau_shared)

add_library(ksztau_server STATIC
  catalog/catalog.cc
  catalog/dataset_import.cc
  catalog/model_import.cc
  executors/child_process.cc
  executors/executor.cc
  executors/local.cc
  executors/slurm.cc
  executors/slurm_commands.cc
  executors/slurm_queue.cc
  jobs/evaluate_kind.cc
  jobs/kinds.cc
  jobs/learning.cc
  jobs/machine.cc
  jobs/observe_kind.cc
  jobs/simulate_kind.cc
  jobs/sweep_kind.cc
  jobs/train_kind.cc
  rpc/identity.cc
  rpc/listener.cc
  rpc/metrics.cc
  rpc/service.cc
  rpc/service_results.cc
  rpc/status.cc
  scheduler/attempt.cc
  scheduler/job_run.cc
  scheduler/scheduler.cc
  serving/compatibility.cc
  serving/dataset_reader.cc
  serving/pixels.cc
  serving/predict.cc
  serving/predictor.cc
  serving/resident_models.cc
  store/job_log.cc
  store/schema.cc
  store/store.cc
  store/store_results.cc
  store/upload.cc)
target_link_libraries(ksztau_server
  PUBLIC ksztau_shared ksztau_api ksztau_learning SQLiteCpp spdlog::spdlog
  PRIVATE OpenSSL::Crypto gRPC::grpc++_reflection prometheus-cpp::pull)
target_compile_definitions(ksztau_server PRIVATE KSZTAU_TORCH_FOR_CUDA=$<TARGET_EXISTS:torch_cuda>)
target_precompile_headers(ksztau_server PRIVATE
  <filesystem> <google/protobuf/message.h> <google/protobuf/timestamp.pb.h> <grpcpp/grpcpp.h>
  <spdlog/spdlog.h>)

add_executable(ksztau-server main.cc options.cc)
target_link_libraries(ksztau-server
  PRIVATE ksztau_server ksztau_tensor_simulator CLI11::CLI11 tomlplusplus::tomlplusplus)
add_dependencies(ksztau-server ksztau-worker)

ksztau_build_quickly(ksztau_shared ksztau-worker ksztau_server ksztau-server)

install(TARGETS ksztau-server ksztau-worker COMPONENT server)
# The programs find it from their own place, in the build and when installed.
configure_file("${KSZTAU_ROOT}/models/builtin.safetensors" "${CMAKE_BINARY_DIR}/share/ksztau/builtin.safetensors"
  COPYONLY)
install(FILES "${KSZTAU_ROOT}/models/builtin.safetensors"
  DESTINATION "${CMAKE_INSTALL_BINDIR}/../share/ksztau" COMPONENT server)
# The unit names the server by its path, which is known only when it is installed.
install(CODE "
  get_filename_component(programs [[${CMAKE_INSTALL_BINDIR}]] ABSOLUTE BASE_DIR \"\${CMAKE_INSTALL_PREFIX}\")
  configure_file([[${KSZTAU_ROOT}/deploy/ksztau.service.in]] [[${CMAKE_CURRENT_BINARY_DIR}/ksztau.service]] @ONLY)"
  COMPONENT server)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/ksztau.service"
  DESTINATION "${CMAKE_INSTALL_DATADIR}/systemd/user" COMPONENT server)
