#!/usr/bin/env bash
# rattler-build runs this for each package.
set -euo pipefail

part=${PKG_NAME#ksztau-}
cmake -S . -B build -G Ninja -Wno-author -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX" \
  -DKSZTAU_COMMIT="$KSZTAU_COMMIT" -DKSZTAU_SERVER=OFF -DKSZTAU_CLIENT=OFF "-DKSZTAU_${part^^}=ON"
cmake --build build --parallel "$KSZTAU_JOBS" --target "${PKG_NAME%-client}"
cmake --install build --component "$part" --strip
