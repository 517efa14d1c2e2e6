#include "core/nn/pretrained_layout.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "core/base/error.h"

namespace ksztau {
namespace {

using Shape = std::vector<int64_t>;
using Names = std::vector<std::string>;

constexpr int64_t kColours = 3;

// What a library calls the parts.
struct Dialect {
  std::string embed, embed_norm, stages, norm;
  std::string norm1;
  Names qkv;
  std::string bias_table, proj, norm2, fc1, fc2;
};

Dialect DialectOf(const SafetensorsFile& file) {
  if (file.arrays().contains("patch_embed.proj.weight")) {
    return {.embed = "patch_embed.proj",
            .embed_norm = "patch_embed.norm",
            .stages = "layers",
            .norm = "norm",
            .norm1 = "norm1",
            .qkv = {"attn.qkv"},
            .bias_table = "attn.relative_position_bias_table",
            .proj = "attn.proj",
            .norm2 = "norm2",
            .fc1 = "mlp.fc1",
            .fc2 = "mlp.fc2"};
  }
  // With a classifier, and without.
  for (const std::string top : {"swin.", ""}) {
    const std::string embed = top + "embeddings.patch_embeddings.projection";
    if (!file.arrays().contains(embed + ".weight")) continue;
    return {.embed = embed,
            .embed_norm = top + "embeddings.norm",
            .stages = top + "encoder.layers",
            .norm = top + "layernorm",
            .norm1 = "layernorm_before",
            .qkv = {"attention.self.query", "attention.self.key", "attention.self.value"},
            .bias_table = "attention.self.relative_position_bias_table",
            .proj = "attention.output.dense",
            .norm2 = "layernorm_after",
            .fc1 = "intermediate.dense",
            .fc2 = "output.dense"};
  }
  throw InvalidInput("the weights are not a Swin transformer's, as timm or transformers saves one");
}

// The classifier, and tables that follow from the shape.
bool IsIgnored(std::string_view name) {
  return name.starts_with("head.") || name.starts_with("classifier.") ||
         name.ends_with(".attn_mask") || name.ends_with(".relative_position_index");
}

class Matcher {
 public:
  Matcher(const SafetensorsFile& file, const SwinShape& shape)
      : file_(&file), shape_(&shape), names_(DialectOf(file)) {}

  PretrainedLayout Match() {
    Layer("embed", names_.embed, {shape_->width, kColours, shape_->patch, shape_->patch});
    Layer("layers.embed_norm", names_.embed_norm, {shape_->width});
    for (int stage = 0; stage < shape_->Stages(); ++stage) {
      if (stage > 0) Merge(stage);
      for (int block = 0; block < shape_->depths[stage]; ++block) Block(stage, block);
    }
    Layer("layers.norm", names_.norm, {shape_->Features()});
    for (const std::string& name : std::views::keys(file_->arrays())) {
      Require(used_.contains(name) || IsIgnored(name),
              "the weights hold {:?}, for which the recipe's transformer has no place", name);
    }
    return layout_;
  }

 private:
  void Take(const std::string& ours, const std::string& theirs, const Shape& shape) {
    const auto found = file_->arrays().find(theirs);
    Require(found != file_->arrays().end() && found->second.dtype != DType::kI64,
            "the weights lack {}, which the recipe's transformer needs", theirs);
    Require(found->second.shape == shape,
            "{} in the weights has the shape {}, but the recipe's transformer needs {}", theirs,
            found->second.shape, shape);
    layout_[ours].push_back(theirs);
    used_.insert(theirs);
  }

  void Layer(const std::string& ours, const std::string& theirs, const Shape& shape) {
    Take(ours + ".weight", theirs + ".weight", shape);
    Take(ours + ".bias", theirs + ".bias", {shape[0]});
  }

  void Merge(int stage) {
    // Newer timm files keep a merge with the stage after it, and all others with the one before.
    const bool before = file_->arrays().contains(names_.stages + ".0.downsample.norm.weight");
    const std::string ours = fmt::format("layers.stage{}_merge.", stage);
    const std::string theirs =
        fmt::format("{}.{}.downsample.", names_.stages, before ? stage - 1 : stage);
    const int64_t width = shape_->Width(stage);
    Layer(ours + "norm", theirs + "norm", {2 * width});
    Take(ours + "reduction.weight", theirs + "reduction.weight", {width, 2 * width});
  }

  void Block(int stage, int block) {
    const std::string ours = fmt::format("layers.stage{}_block{}.", stage, block);
    const std::string theirs = fmt::format("{}.{}.blocks.{}.", names_.stages, stage, block);
    const int64_t width = shape_->Width(stage);
    const int64_t offsets = 2 * std::min(shape_->window, shape_->TokensAcross(stage)) - 1;
    Layer(ours + "norm1", theirs + names_.norm1, {width});
    for (const std::string& part : names_.qkv) {
      Layer(ours + "attn.qkv", theirs + part, {3 * width / std::ssize(names_.qkv), width});
    }
    Take(ours + "attn.relative_position_bias_table", theirs + names_.bias_table,
         {offsets * offsets, shape_->heads[stage]});
    Layer(ours + "attn.proj", theirs + names_.proj, {width, width});
    Layer(ours + "norm2", theirs + names_.norm2, {width});
    Layer(ours + "fc1", theirs + names_.fc1, {kMlpRatio * width, width});
    Layer(ours + "fc2", theirs + names_.fc2, {width, kMlpRatio * width});
  }

  const SafetensorsFile* file_;
  const SwinShape* shape_;
  Dialect names_;
  PretrainedLayout layout_;
  std::set<std::string> used_;
};

}  // namespace

PretrainedLayout MatchLayout(const SafetensorsFile& file, const SwinShape& shape) {
  return Matcher(file, shape).Match();
}

}  // namespace ksztau
