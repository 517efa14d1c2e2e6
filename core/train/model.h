#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/device/device.h"
#include "core/train/model_card.h"

namespace ksztau {

// Half the widths of a Gaussian's central 68% and 95%, in standard deviations.
inline constexpr double kSigmas68 = 0.994458;
inline constexpr double kSigmas95 = 1.959964;

struct Prediction {
  double tau = 0;
  double sigma = 0;        // The next two in quadrature.
  double sigma_model = 0;  // From the uncertainty of the head's weights.
  double sigma_noise = 0;  // From what the features of one map cannot tell.
  // Outside the training range or within σ of its end, where estimates are pulled inwards.
  bool near_edge = false;
  // If not empty, why the map is unlike the training maps. The numbers then mean nothing.
  std::string objection;
  // It passed the full check, which models of format 1 lack.
  bool trusted = false;
};

// The number of threads for the calling thread's tensor work.
void SetTensorThreads(int threads);

// A trained network with its posterior. It never changes, and may be used from any thread. This
// header keeps LibTorch out of its users' builds.
class Model {
 public:
  struct Parts;
  explicit Model(std::shared_ptr<Parts> parts) : parts_(std::move(parts)) {}

  static Model Load(const std::filesystem::path& path, const Device& device = {});
  // Reads no tensors.
  static ModelCard LoadCard(const std::filesystem::path& path);
  void Save(const std::filesystem::path& path) const;

  const ModelCard& card() const;

  // Whether a map of the box with this seed set the weights or the error bar.
  bool HasSeen(uint64_t box_seed) const;

  // Each map is side × side finite pixels of ΔT/T.
  std::vector<Prediction> Predict(std::span<const std::span<const float>> maps) const;

 private:
  std::shared_ptr<Parts> parts_;
};

}  // namespace ksztau
