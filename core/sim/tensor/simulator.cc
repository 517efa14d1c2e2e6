#include "core/sim/tensor/simulator.h"

#include <algorithm>
#include <array>

#include "core/device/torch_device.h"
#include "core/sim/filters.h"
#include "core/sim/tensor/projection.h"
#include "core/sim/tensor/transforms.h"

namespace ksztau {
namespace {

using kernel::Columns;
using kernel::Extent;
using kernel::Slab;
using Derivative = Transforms::Derivative;

// Row by row, because a sum in fp64 would first copy the values.
at::Tensor SumOfSquares(const at::Tensor& values) {
  return at::linalg_vector_norm(values, 2, {-1}).to(at::kDouble).square().sum();
}

// Every cube is made once and kept, so that the device's memory cannot fragment.
class TensorSimulator final : public Simulator {
 public:
  TensorSimulator(const BoxSpec& box, const Device& device, int64_t slab_cells)
      : Simulator(box),
        device_(device),
        options_(ToTorch(device)),
        transforms_(grid(), device, slab_cells),
        projection_(cone(), sightlines(), device),
        amplitude_values_(Upload(amplitude().values(), ToTorch(device))),
        motions_(Upload(cone_motions(), ToTorch(device))),
        inverse_window_los_(Upload(InverseDepositWindow(grid().n_los), ToTorch(device))),
        inverse_window_side_(Upload(InverseDepositWindow(grid().n_side), ToTorch(device))),
        phi1_(transforms_.NewPlanes()),
        phi1_z_(transforms_.NewPlanes()),
        phi2_(transforms_.NewPlanes()),
        phi2_z_(transforms_.NewPlanes()),
        momentum_(NewCounts(cone().Size())) {
    std::vector<float> redshifts;
    for (const ConePlane& plane : cone().planes) redshifts.push_back(static_cast<float>(plane.z));
    plane_redshifts_ = Upload(redshifts, ToTorch(device));
  }

 private:
  void MoveMatter(uint64_t seed, std::span<const Motion> snapshots) override {
    SolveSecondOrderLpt(seed);
    Deposit(snapshots);
  }

  CellTally Reionize(int snapshot, float zbar, const RadialTable& bias) override {
    // The potentials have served by now.
    const at::Tensor& contrast = phi1_;
    const at::Tensor density_squares = TransformDensity(densities_[snapshot], contrast);
    ApplyBias(bias, contrast);
    CellTally tally = Ionize(contrast, zbar, densities_[snapshot]);
    tally.density_squares = density_squares.item<double>();
    return tally;
  }

  std::vector<float> Project(int snapshot, std::span<const float> weights) override {
    return projection_(densities_[snapshot], weights);
  }

  void SolveSecondOrderLpt(uint64_t seed) {
    // Each holds the next, a slab at a time.
    const at::Tensor& phi1_zz = phi2_;
    const at::Tensor& source_planes = phi2_;

    transforms_.ForEachColumns([&](const Columns& columns, Extent extent) {
      FillPotential(columns, extent, {phi1_, phi1_z_, phi1_zz}, [&](const auto& potential) {
        Launch(device_,
               {.inner = extent.inner / 2 + 1, .middle = extent.middle, .outer = extent.outer},
               kernel::DrawPotential{
                   .potential = potential,
                   .seed = seed,
                   .amplitude = amplitude().ViewOfCopy(Data<float>(amplitude_values_))});
      });
    });

    const std::array<Derivative, 6> second_derivatives = {{{.planes = phi1_, .x = 2},
                                                           {.planes = phi1_, .y = 2},
                                                           {.planes = phi1_zz},
                                                           {.planes = phi1_, .x = 1, .y = 1},
                                                           {.planes = phi1_z_, .x = 1},
                                                           {.planes = phi1_z_, .y = 1}}};
    transforms_.ForEachSlab([&](const Slab& slab, Extent extent) {
      const at::Tensor values = transforms_.ToPairs(second_derivatives, slab);
      const at::Tensor source = transforms_.NewValues(slab);
      Launch(device_, extent,
             kernel::Source{.slab = slab,
                            .second_derivatives = Data<Complex>(values),
                            .source = Data<float>(source)});
      Transforms::FromValues(source, slab, source_planes);
    });

    transforms_.ForEachColumns([&](const Columns& columns, Extent extent) {
      const at::Tensor source = transforms_.ToColumns(source_planes, columns.first_y, extent.outer);
      FillPotential(columns, extent, {phi2_, phi2_z_}, [&](const auto& potential) {
        Launch(device_, extent,
               kernel::SolvePoisson{
                   .potential = potential, .scale = PerCell(), .source = Data<Complex>(source)});
      });
    });
  }

  // `planes` get φ, ∂φ/∂z, and so on, from the modes that `write` writes.
  void FillPotential(const Columns& columns, Extent extent, const std::vector<at::Tensor>& planes,
                     const std::function<void(const kernel::Potential&)>& write) {
    const int outputs = static_cast<int>(planes.size());
    const at::Tensor phi = transforms_.NewColumns(extent, outputs);
    write({.columns = columns,
           .outputs = outputs,
           .output_stride = phi.stride(0),
           .phi = Data<Complex>(phi)});
    for (int i = 0; i < outputs; ++i) transforms_.FromColumns(phi[i], columns.first_y, planes[i]);
  }

  void Deposit(std::span<const Motion> snapshots) {
    while (densities_.size() < snapshots.size()) densities_.push_back(NewCounts(grid().n_los));
    for (size_t i = 0; i < snapshots.size(); ++i) densities_[i].zero_();
    momentum_.zero_();
    const std::array<Derivative, 6> gradients = {{{.planes = phi1_, .x = 1},
                                                  {.planes = phi1_, .y = 1},
                                                  {.planes = phi1_z_},
                                                  {.planes = phi2_, .x = 1},
                                                  {.planes = phi2_, .y = 1},
                                                  {.planes = phi2_z_}}};
    transforms_.ForEachSlab([&](const Slab& slab, Extent /*cells*/) {
      const at::Tensor pairs = transforms_.ToPairs(gradients, slab);
      for (size_t i = 0; i < snapshots.size(); ++i) {
        DepositSlab(slab, pairs, kernel::Mass{snapshots[i]}, densities_[i]);
      }
      DepositSlab(slab, pairs, kernel::Momentum{Data<ConeMotion>(motions_)}, momentum_);
    });
  }

  // Only particles that start in the planes of `counts` are deposited.
  template <typename Load>
  void DepositSlab(const Slab& slab, const at::Tensor& gradients, Load load,
                   const at::Tensor& counts) {
    using Kernel = kernel::Deposit<Load>;
    const auto kept_planes = static_cast<int>(counts.size(0));
    const int planes = std::min(slab.planes, kept_planes - slab.first_z);
    if (planes <= 0) return;
    Launch(device_,
           {.inner = CeilDiv(slab.n_side, Kernel::kTileX),
            .middle = CeilDiv(slab.n_side, Kernel::kTileYz),
            .outer = CeilDiv(planes, Kernel::kTileYz)},
           Kernel{.slab = slab,
                  .gradients = Data<Complex>(gradients),
                  .load = load,
                  .grid = {.n_los = grid().n_los,
                           .n_side = slab.n_side,
                           .kept_planes = kept_planes,
                           .values = Data<int32_t>(counts)}});
  }

  // Leaves δ_m in `planes`, and returns Σ δ_m².
  at::Tensor TransformDensity(const at::Tensor& density, const at::Tensor& planes) {
    at::Tensor squares = at::zeros({}, options_.dtype(at::kDouble));
    transforms_.ForEachSlab([&](const Slab& slab, Extent extent) {
      const at::Tensor delta_m = transforms_.NewValues(slab);
      Launch(device_, extent,
             kernel::Contrast{
                 .slab = slab, .density = Data<int32_t>(density), .delta_m = Data<float>(delta_m)});
      squares += SumOfSquares(delta_m);
      Transforms::FromValues(delta_m, slab, planes);
    });
    return squares;
  }

  void ApplyBias(const RadialTable& bias, const at::Tensor& planes) {
    const at::Tensor bias_values = Upload(bias.values(), options_.device());
    transforms_.ForEachColumns([&](const Columns& columns, Extent extent) {
      const at::Tensor modes = transforms_.ToColumns(planes, columns.first_y, extent.outer);
      Launch(device_, extent,
             kernel::ApplyBias{.columns = columns,
                               .scale = PerCell(),
                               .bias = bias.ViewOfCopy(Data<float>(bias_values)),
                               .inverse_window_los = Data<float>(inverse_window_los_),
                               .inverse_window_side = Data<float>(inverse_window_side_),
                               .modes = Data<Complex>(modes)});
      transforms_.FromColumns(modes, columns.first_y, planes);
    });
  }

  CellTally Ionize(const at::Tensor& redshift_contrast, float zbar, const at::Tensor& density) {
    const at::Tensor tallies = at::zeros({kernel::Ionize::kTallies, IonizationHistory::kSamples, 2},
                                         options_.dtype(at::kLong));
    at::Tensor squares = at::zeros({}, options_.dtype(at::kDouble));
    transforms_.ForEachSlab([&](const Slab& slab, Extent /*cells*/) {
      const at::Tensor delta_z = Transforms::ToValues(redshift_contrast, slab);
      squares += SumOfSquares(delta_z);
      Launch(device_,
             {.inner = CeilDiv(slab.n_side * slab.n_side, kernel::Ionize::kTile),
              .middle = slab.planes,
              .outer = 1},
             kernel::Ionize{.slab = slab,
                            .zbar = zbar,
                            .delta_z = Data<float>(delta_z),
                            .cone_planes = cone().Size(),
                            .plane_redshifts = Data<float>(plane_redshifts_),
                            .momentum = Data<int32_t>(momentum_),
                            .density = Data<int32_t>(density),
                            .tallies = Data<int64_t>(tallies)});
    });
    const at::Tensor sums = tallies.sum(0).t().contiguous().cpu();
    CellTally tally;
    std::copy_n(Data<int64_t>(sums[0]), tally.cells.size(), tally.cells.begin());
    std::copy_n(Data<int64_t>(sums[1]), tally.mass.size(), tally.mass.begin());
    tally.redshift_squares = squares.item<double>();
    return tally;
  }

  float PerCell() const { return 1 / static_cast<float>(grid().Cells()); }

  at::Tensor NewCounts(int planes) const {
    return at::empty({planes, grid().n_side, grid().n_side}, options_.dtype(at::kInt));
  }

  Device device_;
  at::TensorOptions options_;
  Transforms transforms_;
  Projection projection_;
  at::Tensor amplitude_values_;
  at::Tensor motions_;
  at::Tensor plane_redshifts_;
  at::Tensor inverse_window_los_;
  at::Tensor inverse_window_side_;

  // The potentials of 2LPT and their derivatives along the line of sight, as planes.
  at::Tensor phi1_;
  at::Tensor phi1_z_;
  at::Tensor phi2_;
  at::Tensor phi2_z_;
  // Counts [z, y, x]. The momentum has the light cone's planes alone.
  at::Tensor momentum_;
  std::vector<at::Tensor> densities_;
};

}  // namespace

std::unique_ptr<Simulator> NewTensorSimulator(const BoxSpec& box, const Device& device,
                                              int64_t slab_cells) {
  return std::make_unique<TensorSimulator>(box, device, slab_cells);
}

}  // namespace ksztau
