#include "client/formats/text_file.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

#include <array>
#include <cstring>
#include <fstream>

#include "client/error.h"

namespace ksztau::client {

std::string ReadText(const std::string& path) {
  constexpr size_t kMaxBytes = size_t{16} << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 4096> piece{};
  while (file && text.size() <= kMaxBytes) {
    text.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
  }
  if (!file.is_open() || file.bad()) Reject("{}: {}", path, std::strerror(errno));
  if (text.size() > kMaxBytes) Reject("{}: a text file may have at most 16 MiB", path);
  if (absl::StrContains(text, '\0')) Reject("{}: it is not UTF-8 text; save it as such", path);
  return absl::StrReplaceAll(absl::StripPrefix(text, "\xEF\xBB\xBF"),
                             {{"\r\n", "\n"}, {"\r", "\n"}, {"\u00A0", " "}, {"\u2212", "-"}});
}

}  // namespace ksztau::client
