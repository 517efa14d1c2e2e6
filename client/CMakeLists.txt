find_package(CURL REQUIRED GLOBAL)
find_package(HighFive REQUIRED GLOBAL)
find_library(CFITSIO_LIBRARY cfitsio REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

add_library(ksztau_formats STATIC
  formats/fits_maps.cc
  formats/hdf5_common.cc
  formats/hdf5_export.cc
  formats/hdf5_maps.cc
  formats/labels.cc
  formats/map_file.cc
  formats/npy_maps.cc
  formats/npz_maps.cc
  formats/sky.cc
  formats/space_file.cc
  formats/text_file.cc
  formats/text_table.cc)
target_link_libraries(ksztau_formats PUBLIC ksztau_api HighFive::HighFive
  PRIVATE "${CFITSIO_LIBRARY}" "${ZIP_LIBRARY}" nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

add_library(ksztau_hub STATIC hub/hub.cc)
target_link_libraries(ksztau_hub PUBLIC ksztau_api PRIVATE CURL::libcurl)

add_executable(ksztau
  cli/arguments.cc
  cli/bands_command.cc
  cli/dataset_commands.cc
  cli/follow.cc
  cli/import_command.cc
  cli/interrupt.cc
  cli/invocation.cc
  cli/job_commands.cc
  cli/json.cc
  cli/learning_commands.cc
  cli/main.cc
  cli/map_arguments.cc
  cli/model_commands.cc
  cli/observe_command.cc
  cli/predict_command.cc
  cli/progress_bar.cc
  cli/results.cc
  cli/send_weights.cc
  cli/server.cc
  cli/simulate_command.cc
  cli/status_command.cc
  cli/submit.cc
  cli/text.cc
  cli/transfer.cc)
target_compile_definitions(ksztau PRIVATE KSZTAU_VERSION="${PROJECT_VERSION}")
target_link_libraries(ksztau PRIVATE ksztau_formats ksztau_hub CLI11::CLI11 nlohmann_json::nlohmann_json
  utf8_range::utf8_validity)
target_precompile_headers(ksztau PRIVATE
  <CLI/CLI.hpp> <fmt/format.h> <nlohmann/json.hpp> <ksztau/v1/service.grpc.pb.h>)

ksztau_build_quickly(ksztau_formats ksztau_hub ksztau)
install(TARGETS ksztau COMPONENT client)
