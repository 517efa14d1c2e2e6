#pragma once

#include "client/cli/server.h"

namespace ksztau::client {

// Throws Error unless it is a file on this machine, or could be a name on Hugging Face.
void RequireFindable(const std::string& source);

// Finds the file that `weights.source` names, on this machine or on Hugging Face, sends it unless
// the server has it, and sets its hash.
void SendWeights(Server& server, v1::Weights& weights);

}  // namespace ksztau::client
