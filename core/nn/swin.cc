#include "core/nn/swin.h"

#include <ATen/Parallel.h>
#include <ATen/ThreadLocalState.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/memory.h"
#include "core/nn/cpu/in_parallel.h"
#include "core/nn/squares.h"
#include "core/nn/window_attention.h"

namespace ksztau {
namespace {

// Always in fp32, which keeps the pixels' digits.
class Embed : public Layer {
 public:
  Embed(int64_t patch, int64_t width) : patch_(patch) {
    const double bound = 1 / static_cast<double>(patch);
    weight_ =
        register_parameter("weight", at::empty({width, patch * patch}).uniform_(-bound, bound));
    bias_ = register_parameter("bias", at::empty({width}).uniform_(-bound, bound));
  }

  at::Tensor Forward(const at::Tensor& input) const override {
    const at::Tensor pixels = PadTo(input.unsqueeze(3), RoundUp(input.size(1), patch_));
    return at::linear(Squares(pixels, patch_).flatten(3), weight_, bias_);
  }

 private:
  int64_t patch_;
  at::Tensor weight_;
  at::Tensor bias_;
};

class Block : public Layer {
 public:
  Block(const SwinShape& shape, int stage, bool shifted)
      : width_(shape.Width(stage)),
        norm1_(Add<Norm>("norm1", width_, Norm::Output::kForDense)),
        attention_(Add<WindowAttention>("attn", shape.TokensAcross(stage), width_,
                                        shape.heads[stage], shape.window, shifted)),
        norm2_(Add<Norm>("norm2", width_, Norm::Output::kForDense)),
        fc1_(Add<Dense>("fc1", width_, kMlpRatio * width_, Dense::Form::kThenGelu)),
        fc2_(Add<Dense>("fc2", kMlpRatio * width_, width_)) {}

  at::Tensor Forward(const at::Tensor& input) const override {
    const at::Tensor attended = attention_->AddTo(input, norm1_->Forward(input));
    return fc2_->AddTo(attended, fc1_->Forward(norm2_->Forward(attended)));
  }

 private:
  int64_t width_;
  std::shared_ptr<Layer> norm1_;
  std::shared_ptr<WindowAttention> attention_;
  std::shared_ptr<Layer> norm2_;
  std::shared_ptr<Layer> fc1_;
  std::shared_ptr<Dense> fc2_;
};

// Halves the side and doubles the width.
class Merge : public Layer {
 public:
  explicit Merge(int64_t width)
      : norm_(Add<Norm>("norm", 4 * width, Norm::Output::kForDense)),
        reduction_(Add<Dense>("reduction", 4 * width, 2 * width, Dense::Form::kNoBias)) {}

  at::Tensor Forward(const at::Tensor& input) const override {
    const at::Tensor even = PadTo(input, RoundUp<int64_t>(input.size(1), 2));
    // Published weights take the four tokens column by column.
    const at::Tensor fours = Squares(even, 2).transpose(3, 4).flatten(3);
    return reduction_->Forward(norm_->Forward(fours)).to(at::kFloat);
  }

 private:
  std::shared_ptr<Layer> norm_;
  std::shared_ptr<Layer> reduction_;
};

void SetLearning(const torch::nn::Module& module, bool learning) {
  for (const at::Tensor& weights : module.parameters()) weights.set_requires_grad(learning);
}

}  // namespace

// The names are part of the model file's format.
Swin::Swin(SwinShape shape) : shape_(std::move(shape)) {
  KeepFreedMemory();
  steps_.push_back({register_module("embed", std::make_shared<Embed>(shape_.patch, shape_.width))});
  const auto layers = register_module("layers", std::make_shared<torch::nn::Module>());
  const auto add = [&](const std::string& name, const std::shared_ptr<Layer>& layer) {
    steps_.back().push_back(layers->register_module(name, layer));
  };
  add("embed_norm", std::make_shared<Norm>(shape_.width, Norm::Output::kFp32));
  for (int stage = 0; stage < shape_.Stages(); ++stage) {
    if (stage > 0) {
      add(fmt::format("stage{}_merge", stage), std::make_shared<Merge>(shape_.Width(stage - 1)));
    }
    for (int block = 0; block < shape_.depths[stage]; ++block) {
      steps_.emplace_back();
      add(fmt::format("stage{}_block{}", stage, block),
          std::make_shared<Block>(shape_, stage, block % 2 == 1));
    }
  }
  steps_.emplace_back();
  add("norm", std::make_shared<Norm>(shape_.Features(), Norm::Output::kFp32));
}

void Swin::Freeze(int first_learning, bool norms) {
  for (int step = 0; step < shape_.Steps(); ++step) {
    for (const auto& layer : steps_[step]) SetLearning(*layer, step >= first_learning);
  }
  for (const auto& module : modules(/*include_self=*/false)) {
    if (norms && module->as<Norm>() != nullptr) SetLearning(*module, true);
  }
}

void Swin::Prepare(at::ScalarType precision) {
  for (const auto& module : modules(/*include_self=*/false)) {
    if (auto* layer = module->as<Layer>()) layer->Prepare(precision);
  }
}

void Swin::RoundMatricesToBf16() {
  for (const auto& module : modules(/*include_self=*/false)) {
    if (module->as<Dense>() == nullptr) continue;
    const at::Tensor matrix = module->parameters().front().detach();
    matrix.copy_(matrix.to(at::kBFloat16));
  }
}

at::Tensor Swin::Run(const at::Tensor& input, int first, int end) const {
  const int64_t batch = input.size(0);
  const int64_t threads = at::get_num_threads();
  // Threads with images of their own need not wait for each other after every layer.
  const bool apart = input.is_cpu() && !at::GradMode::is_enabled() && batch >= 2 * threads;
  // So many tokens' numbers stay in one core's cache or in a processor's, or keep a GPU busy.
  const int64_t numbers = apart ? 400'000 : input.is_cpu() ? 1'250'000 : 40'000'000;
  const int64_t images = std::max<int64_t>(1, numbers / shape_.NumbersAfter(first));
  const int64_t count = RoundUp<int64_t>(CeilDiv(batch, images), apart ? threads : 1);
  if (count <= 1) return RunAtOnce(input, first, end);
  std::vector<at::Tensor> parts = input.tensor_split(std::min(count, batch));
  const auto run = [&, modes = at::ThreadLocalState()](int64_t i) {
    const at::ThreadLocalStateGuard as_the_caller(modes);
    parts[i] = RunAtOnce(parts[i], first, end);
  };
  if (apart) {
    cpu::InParallel(std::ssize(parts), run);
  } else {
    for (int64_t i = 0; i < std::ssize(parts); ++i) run(i);
  }
  return at::cat(parts);
}

at::Tensor Swin::RunAtOnce(at::Tensor values, int first, int end) const {
  for (int step = first; step < end; ++step) {
    for (const auto& layer : steps_[step]) values = layer->Forward(values);
    if (step + 1 == shape_.Steps()) values = values.mean({1, 2});
  }
  return values;
}

}  // namespace ksztau
