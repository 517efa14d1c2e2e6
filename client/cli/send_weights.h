#pragma once

#include "client/cli/server.h"

namespace ksztau::client {

// Finds the file that `weights.source` names, on this machine or on Hugging Face, sends it unless
// the server has it, and sets its hash.
void SendWeights(Server& server, v1::Weights& weights);

}  // namespace ksztau::client
