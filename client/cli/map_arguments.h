#pragma once

// What the commands that read users' maps share.

#include "client/cli/options.h"
#include "client/formats/sky.h"

namespace ksztau::client {

struct MapArguments {
  std::vector<std::string> files;
  Sky sky;
};

void AddMapArguments(CLI::App* command, MapArguments* arguments);

// Puts the file's name before what goes wrong with it.
void AboutFile(const std::string& name, const std::function<void()>& work);

// What a file says, once it has been found usable. Prints its remark.
MapInfo Inspect(const std::string& name, const Sky& flags);

// How many of its maps go into one message. Short ones let other users' calls in between.
int64_t MapsPerMessage(const MapInfo& info);

}  // namespace ksztau::client
