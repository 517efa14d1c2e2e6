#pragma once

namespace ksztau {

// The release, and the commit if it was built from a git checkout.
const char* CodeVersion();

}  // namespace ksztau
