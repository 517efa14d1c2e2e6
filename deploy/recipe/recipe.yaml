# deploy/package.sh sets the parts (client and server), the device, and
# the versions, which are those of deploy/environment.yml or its CUDA twin.
context:
  commit: ${{ env.get("KSZTAU_COMMIT") }}

package:
  name: ksztau-${{ part }}
  version: ${{ env.get("KSZTAU_VERSION") }}

source:
  path: ../..

build:
  string: ${{ device }}_g${{ commit }}
  script:
    file: build.sh
    env:
      KSZTAU_COMMIT: ${{ commit }}
      KSZTAU_JOBS: ${{ env.get("KSZTAU_JOBS") }}

requirements:
  build:
    - ${{ "gxx_linux-64" if part == "server" else "gxx_linux-64 >=16" }}
    - sysroot_linux-64
    - cmake
    - ninja
    - if: part == "server" and device == "cuda"
      then: [cuda-version, cuda-nvcc]
  host:
    - cli11
    - fmt
    - libabseil
    - libgrpc
    - libprotobuf
    - libtorch
    - nlohmann_json
    - openssl
    - tomlplusplus
    - zlib
    - if: part == "client"
      then: [cfitsio, hdf5, highfive, libcurl, libzip]
      else: [fftw, prometheus-cpp, spdlog, sqlitecpp]
    - if: part == "server" and device == "cuda"
      then: [cuda-version, cuda-cudart-dev, cuda-nvrtc-dev, cuda-nvtx-dev, libcublas-dev, libcufft-dev, libcurand-dev]
  run:
    - if: part == "server"
      then: libtorch ${{ libtorch }}
  # The client is only solved beside LibTorch, so that it can share an environment with the server.
  ignore_run_exports:
    from_package:
      - if: part == "client"
        then: libtorch

tests:
  - script:
      - if: part == "client"
        then: ksztau --version
        else: [ksztau-server --version, ksztau-worker --version]

about:
  summary: The ${{ part }} of ksztau, which infers the CMB optical depth from kSZ maps
  # The worker links FFTW.
  license: ${{ "MIT" if part == "client" else "MIT AND GPL-2.0-or-later" }}
  license_file: LICENSE
