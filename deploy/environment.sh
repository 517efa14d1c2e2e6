# shellcheck shell=bash
# Sourced by the scripts beside it: makes conda-forge environments and builds ksztau in one.
# Progress goes to standard error, so that a command's own output stays clean.

ksztau_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
ksztau_build=$ksztau_root/build
# Outside the checkout, so that clones share it and a checkout's path may hold any character.
ksztau_cache=${KSZTAU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ksztau}
# Whether to build for a GPU: by default, if an NVIDIA driver is loaded.
ksztau_cuda=${KSZTAU_CUDA:-$([[ -e /dev/nvidiactl ]] && echo 1 || echo 0)}
micromamba_release=${KSZTAU_MICROMAMBA_RELEASE:-https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0}

say() { printf '%s\n' "$*" >&2; }

die() {
  say "error: $*"
  exit 1
}

# Leaves micromamba at $1, or nothing if it does not match the release's checksum.
fetch_micromamba() {
  local url=$micromamba_release/micromamba-linux-64 expected actual
  say "Fetching $url"
  expected=$(curl -fsSL "$url.sha256") || die "cannot download $url.sha256"
  curl -fsSL -o "$1.part" "$url" || die "cannot download $url"
  actual=$(sha256sum <"$1.part")
  if [[ ${actual:0:64} != "${expected:0:64}" ]]; then
    rm "$1.part"
    die "the downloaded micromamba does not match its checksum"
  fi
  chmod +x "$1.part"
  mv "$1.part" "$1"
}

# Lists the dependencies of environment file $1.
packages_of() { awk 'listed && $1 == "-" { print $2 } /^dependencies:/ { listed = 1 }' "$1"; }

# Makes an environment in folder $1, of the packages that follow. Listing them is the one form that
# micromamba, mamba and conda all take, and that shuts out the user's channels.
install_packages() {
  local manager
  if ! manager=$(command -v micromamba || command -v mamba || command -v conda); then
    manager=$ksztau_cache/micromamba
    [[ -x $manager ]] || fetch_micromamba "$manager"
    export MAMBA_ROOT_PREFIX=$ksztau_cache/mamba
  fi
  "$manager" create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
}

# Sets $environment to the folder that holds deploy/$1.yml's packages, and puts it on PATH. The
# folder is named after the file's contents, so a changed file gets a new one.
use_environment() {
  local file=$ksztau_root/deploy/$1.yml hash
  [[ $(uname -sm) == "Linux x86_64" ]] || die "ksztau builds on x86-64 Linux, not on $(uname -sm)"
  [[ $ksztau_cache == /* && $ksztau_cache != *[[:space:]]* ]] ||
    die "conda's compilers cannot live in '$ksztau_cache'; set KSZTAU_CACHE to an absolute path without spaces"
  hash=$(sha256sum <"$file")
  environment=$ksztau_cache/$1-${hash:0:12}
  if [[ ! -e $environment/.complete ]]; then
    mkdir -p "$ksztau_cache"
    (
      flock 9
      [[ -e $environment/.complete ]] && exit
      say "Installing the packages of deploy/$1.yml into $environment"
      rm -rf "$environment"
      mapfile -t packages < <(packages_of "$file")
      install_packages "$environment" "${packages[@]}" >&2 || die "could not install deploy/$1.yml"
      touch "$environment/.complete"
    ) 9>"$ksztau_cache/lock" || exit
  fi
  export PATH=$environment/bin:$PATH
}

# As use_environment, with this checkout's Python package and none of the user's.
use_python() {
  use_environment "$1"
  export PYTHONPATH=$ksztau_root/client/python/src PYTHONNOUSERSITE=1
}

# Configures folder $1 with the further arguments for CMake, unless it already is.
configure_once() {
  local folder=$1 log
  shift
  [[ -e $folder/.configured && $(<"$folder/.configured") == "$*" ]] && return
  say "Configuring $folder"
  log=$(cmake --fresh -B "$folder" -DCMAKE_MESSAGE_LOG_LEVEL=ERROR "$@" 2>&1) ||
    die "CMake failed:"$'\n'"$log"
  printf '%s' "$*" >"$folder/.configured"
}

# Flags that another active environment exports would mix its libraries in.
forget_other_toolchains() {
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CMAKE_PREFIX_PATH LD_LIBRARY_PATH
  unset CUDACXX CUDA_HOME CUDA_PATH NVCC_PREPEND_FLAGS
}

# Configures folder $1 in the build environment, with any further arguments for CMake.
configure() {
  if [[ $ksztau_cuda == 1 ]]; then
    # Conda would otherwise insist on a driver, which a login node lacks.
    CONDA_OVERRIDE_CUDA=12.9 use_environment environment-cuda
  else
    use_environment environment
  fi
  export CCACHE_DIR=$ksztau_cache/ccache CCACHE_BASEDIR=$ksztau_root
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  (
    forget_other_toolchains
    configure_once "$@" -S "$ksztau_root" -G Ninja -Wno-author \
      -DCMAKE_PREFIX_PATH="$environment" \
      -DCMAKE_C_COMPILER=x86_64-conda-linux-gnu-gcc \
      -DCMAKE_CXX_COMPILER=x86_64-conda-linux-gnu-g++ \
      -DCMAKE_CXX_COMPILER_LAUNCHER="$environment/bin/ccache" \
      -DCMAKE_EXE_LINKER_FLAGS="-Wl,--as-needed,--disable-new-dtags"
  ) || exit
}

can_start_slurm() { PATH=$PATH:/usr/sbin hash munged slurmctld slurmd sbatch 2>/dev/null; }

# How many compilers to run at once. Each needs up to 2 GB for a file that includes LibTorch.
build_jobs() {
  awk -v cores="$(nproc)" '/^MemAvailable/ { n = int($2 / 2000000) + 1; print n < cores ? n : cores }' /proc/meminfo
}

# Builds the given targets, and puts the programs on PATH. Silent if they are up to date.
build() {
  configure "$ksztau_build"
  (
    flock 9
    [[ $(ninja -C "$ksztau_build" -n "$@") == *"no work to do"* ]] ||
      ninja -C "$ksztau_build" -j "$(build_jobs)" "$@" >&2
  ) 9>"$ksztau_build/.lock" || die "the build failed"
  export PATH=$ksztau_build/bin:$PATH
}
