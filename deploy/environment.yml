# Everything that builds, tests and runs ksztau on a CPU.
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=16
  - sysroot_linux-64=2.28  # The oldest glibc that the programs run on.
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - libtorch=2.14.*=cpu_mkl*
  - fftw=3.3.11=nompi*
  - libgrpc=1.83
  - libprotobuf=7.35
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
  - gtest=1.17  # The one that sqlitecpp allows.
  - gmock=1.17
