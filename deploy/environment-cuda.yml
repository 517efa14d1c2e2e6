# Everything that builds, tests and runs ksztau on an NVIDIA GPU.
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=14  # The newest that this nvcc takes. None takes 16 yet.
  - sysroot_linux-64=2.28  # The oldest glibc that the programs run on.
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - cuda-version=12.9
  - cuda-nvcc
  - cuda-cudart-dev
  # LibTorch's CMake package looks for these.
  - cuda-nvrtc-dev
  - cuda-nvtx-dev
  - libcublas-dev
  - libcufft-dev
  - libcurand-dev
  - libtorch=2.10.*=cuda129_mkl*
  - fftw=3.3.11=nompi*
  - libgrpc=1.80
  - libprotobuf=6.33
  - openssl=3
  - libcurl=8
  - zlib=1.3
  - hdf5=2.2.*=nompi*
  - highfive=3.3
  - cfitsio=4.6
  - libzip=1.12
  - prometheus-cpp=1.3
  - sqlitecpp=3.3
  - spdlog=1.17
  - fmt=12
  - cli11=2.7
  - nlohmann_json=3.12
  - tomlplusplus=3.3
  - gtest=1.17
  - gmock=1.17
