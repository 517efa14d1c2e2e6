#pragma once

#include <string>

#include "server/shared/data_folder.h"

namespace ksztau::server {

// What proves the server to its clients, and them to it.
struct Identity {
  std::string token;
  std::string private_key;  // PEM
  std::string certificate;  // PEM, with its chain
  // What clients check it against, as in Connection.
  std::string trusted;
  std::string name;
};

// Both are empty, or neither.
struct OwnCertificate {
  std::string certificate_file;
  std::string key_file;
};

// Makes whatever the folder does not hold yet, readable by its owner alone.
Identity LoadOrMakeIdentity(const DataFolder& folder, const OwnCertificate& own);

// Stores a new token in place of the old one.
std::string MakeToken(const DataFolder& folder);

}  // namespace ksztau::server
