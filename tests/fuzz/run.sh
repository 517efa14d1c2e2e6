#!/usr/bin/env bash
# Fuzzes the parsers under ASan and UBSan, for $1 seconds. Findings are left in build/fuzz.
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/../../deploy/environment.sh"

build ksztau
toolchain=$environment
use_environment environment-test
use_environment environment-fuzz
mkdir -p "$ksztau_build/fuzz/corpus"
cd "$ksztau_build/fuzz"

python "$ksztau_root/tests/fuzz/seeds.py" corpus
cp "$ksztau_root"/tests/data/map_files/*.npy corpus
cp "$ksztau_root/tests/data/stored-v2/models/4/model.safetensors" corpus

clang++ -std=c++23 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -include tests/fuzz/as_built.h -w -DNDEBUG \
  --gcc-toolchain="$toolchain" --sysroot="$toolchain/x86_64-conda-linux-gnu/sysroot" \
  -I"$ksztau_root" -I"$ksztau_build/generated" -isystem "$toolchain/include" \
  "$ksztau_root"/{tests/fuzz/parsers,core/io/safetensors}.cc \
  "$ksztau_root"/client/formats/{{fits,npy,npz}_maps,labels,space_file,text_{file,table}}.cc \
  "$ksztau_build"/{client/libksztau_formats,proto/libksztau_{api,messages},core/libksztau_core}.a \
  -L"$toolchain/lib" -Wl,-rpath,"$toolchain/lib",--as-needed,--allow-shlib-undefined \
  -lcfitsio -lzip -lhdf5 -lfmt -lprotobuf -lutf8_validity "$toolchain"/lib/libabsl_*.so -o parsers
TMPDIR=/dev/shm ./parsers corpus -max_total_time="${1:-300}" -max_len=12000 -print_final_stats=1
