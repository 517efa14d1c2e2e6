#pragma once

#include <string>

#include "server/store/data_folder.h"

namespace ksztau::server {

// What proves the server to its clients, and them to it.
struct Identity {
  std::string token;
  std::string private_key;  // PEM
  std::string certificate;  // PEM, self-signed
};

// Makes whatever the folder does not hold yet, readable by its owner alone.
Identity LoadOrMakeIdentity(const DataFolder& folder);

}  // namespace ksztau::server
