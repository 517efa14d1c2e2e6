find_package(Protobuf CONFIG REQUIRED GLOBAL)
find_package(gRPC CONFIG REQUIRED GLOBAL)
find_package(OpenSSL REQUIRED GLOBAL)
find_package(tomlplusplus REQUIRED GLOBAL)

set(generated "${CMAKE_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")

# ksztau_generate(TARGET ROOT NAME... [GRPC]) adds the C++ of each ROOT/NAME.proto to TARGET.
add_custom_target(ksztau_generated)
function(ksztau_generate target root)
  cmake_parse_arguments(PARSE_ARGV 2 arg "GRPC" "" "")
  set(out "${CMAKE_BINARY_DIR}/generated")
  file(GLOB imports "${KSZTAU_ROOT}/proto/ksztau/v1/*.proto")
  foreach(name IN LISTS arg_UNPARSED_ARGUMENTS)
    set(files "${out}/${name}.pb.cc" "${out}/${name}.pb.h")
    set(grpc)
    if(arg_GRPC)
      list(APPEND files "${out}/${name}.grpc.pb.cc" "${out}/${name}.grpc.pb.h")
      set(grpc --grpc_out=. "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
    endif()
    add_custom_command(OUTPUT ${files}
      COMMAND protobuf::protoc -I "${root}" -I "${KSZTAU_ROOT}/proto" --cpp_out=. ${grpc} "${name}.proto"
      WORKING_DIRECTORY "${out}"
      DEPENDS "${root}/${name}.proto" ${imports}
      VERBATIM)
    target_sources(${target} PRIVATE ${files})
    cmake_path(GET name FILENAME stem)
    add_custom_target(ksztau_generate_${stem} DEPENDS ${files})
    add_dependencies(${target} ksztau_generate_${stem})
    add_dependencies(ksztau_generated ksztau_generate_${stem})
  endforeach()
endfunction()

# The messages alone, for the worker, which has no use for gRPC.
add_library(ksztau_messages STATIC conventions.cc)
ksztau_generate(ksztau_messages "${CMAKE_CURRENT_SOURCE_DIR}"
  ksztau/v1/dataset ksztau/v1/job ksztau/v1/model)
target_include_directories(ksztau_messages SYSTEM PUBLIC "${generated}")
target_link_libraries(ksztau_messages PUBLIC protobuf::libprotobuf fmt::fmt)

add_library(ksztau_api STATIC connection.cc sha256.cc)
ksztau_generate(ksztau_api "${CMAKE_CURRENT_SOURCE_DIR}" ksztau/v1/service GRPC)
target_link_libraries(ksztau_api
  PUBLIC ksztau_messages gRPC::grpc++
  PRIVATE OpenSSL::Crypto tomlplusplus::tomlplusplus)

ksztau_build_quickly(ksztau_messages ksztau_api)
