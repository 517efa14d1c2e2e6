#include "core/nn/pretrained.h"

#include "core/base/error.h"
#include "core/io/tensors.h"
#include "core/nn/pretrained_layout.h"

namespace ksztau {

void LoadPretrained(const std::filesystem::path& path, Swin& swin) {
  const SafetensorsFile file(path);
  const PretrainedLayout layout = MatchLayout(file, swin.shape());
  for (const auto& item : swin.named_parameters()) {
    const std::vector<std::string>& names = layout.at(item.key());
    std::vector<at::Tensor> parts;
    parts.reserve(names.size());
    for (const std::string& name : names) parts.push_back(CopyOf(file, name).to(at::kFloat));
    at::Tensor weights = at::cat(parts);
    Require(std::isfinite(weights.sum().item<double>()), "{} in the weights is not finite",
            names[0]);
    if (item.key() == "embed.weight") weights = weights.sum(1).flatten(1);
    item.value().detach().copy_(weights);
  }
}

}  // namespace ksztau
