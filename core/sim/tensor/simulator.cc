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
        transforms_(grid(), ToTorch(device), slab_cells),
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
      const at::Tensor density = transforms_.NewColumns(extent, 1);
      Launch(device_, extent,
             kernel::DrawModes{.columns = columns,
                               .seed = seed,
                               .amplitude = amplitude().ViewOfCopy(Data<float>(amplitude_values_)),
                               .modes = Data<Complex>(density)});
      SolvePoisson(columns, extent, 1, density, {phi1_, phi1_z_, phi1_zz});
    });

    const std::array<Derivative, 6> second_derivatives = {{{.planes = phi1_, .x = 2},
                                                           {.planes = phi1_, .y = 2},
                                                           {.planes = phi1_zz},
                                                           {.planes = phi1_, .x = 1, .y = 1},
                                                           {.planes = phi1_z_, .x = 1},
                                                           {.planes = phi1_z_, .y = 1}}};
    transforms_.ForEachSlab([&](const Slab& slab, Extent extent) {
      const at::Tensor values = transforms_.ToValues(second_derivatives, slab);
      const at::Tensor source = transforms_.NewValues(slab);
      Launch(device_, extent,
             kernel::Source{.slab = slab,
                            .second_derivatives = Data<float>(values),
                            .source = Data<float>(source)});
      Transforms::FromValues(source, slab, source_planes);
    });

    transforms_.ForEachColumns([&](const Columns& columns, Extent extent) {
      SolvePoisson(columns, extent, PerCell(),
                   Transforms::ToColumns(source_planes, columns.first_y, extent.outer),
                   {phi2_, phi2_z_});
    });
  }

  // `planes` get φ, ∂φ/∂z, and so on.
  void SolvePoisson(const Columns& columns, Extent extent, float scale, const at::Tensor& source,
                    const std::vector<at::Tensor>& planes) {
    const int outputs = static_cast<int>(planes.size());
    const at::Tensor phi = transforms_.NewColumns(extent, outputs);
    Launch(device_, extent,
           kernel::SolvePoisson{.columns = columns,
                                .scale = scale,
                                .source = Data<Complex>(source),
                                .outputs = outputs,
                                .output_stride = source.numel(),
                                .phi = Data<Complex>(phi)});
    for (int i = 0; i < outputs; ++i) Transforms::FromColumns(phi[i], columns.first_y, planes[i]);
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
    transforms_.ForEachSlab([&](const Slab& slab, Extent extent) {
      const at::Tensor values = transforms_.ToValues(gradients, slab);
      for (size_t i = 0; i < snapshots.size(); ++i) {
        Launch(device_, extent,
               kernel::DepositMass{.slab = slab,
                                   .gradients = Data<float>(values),
                                   .snapshot = snapshots[i],
                                   .density = CountsIn(densities_[i])});
      }
      extent.outer = std::min(extent.outer, cone().Size() - slab.first_z);
      if (extent.outer <= 0) return;
      Launch(device_, extent,
             kernel::DepositMomentum{.slab = slab,
                                     .gradients = Data<float>(values),
                                     .motions = Data<ConeMotion>(motions_),
                                     .momentum = CountsIn(momentum_)});
    });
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
      const at::Tensor modes = Transforms::ToColumns(planes, columns.first_y, extent.outer);
      Launch(device_, extent,
             kernel::ApplyBias{.columns = columns,
                               .scale = PerCell(),
                               .bias = bias.ViewOfCopy(Data<float>(bias_values)),
                               .inverse_window_los = Data<float>(inverse_window_los_),
                               .inverse_window_side = Data<float>(inverse_window_side_),
                               .modes = Data<Complex>(modes)});
      Transforms::FromColumns(modes, columns.first_y, planes);
    });
  }

  CellTally Ionize(const at::Tensor& redshift_contrast, float zbar, const at::Tensor& density) {
    const at::Tensor tallies = at::zeros({kernel::Ionize::kTallies, IonizationHistory::kSamples, 2},
                                         options_.dtype(at::kLong));
    at::Tensor squares = at::zeros({}, options_.dtype(at::kDouble));
    transforms_.ForEachSlab([&](const Slab& slab, Extent extent) {
      const at::Tensor delta_z =
          transforms_.ToValues(std::array{Derivative{.planes = redshift_contrast}}, slab);
      squares += SumOfSquares(delta_z);
      Launch(device_, extent,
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

  kernel::Counts CountsIn(const at::Tensor& counts) const {
    return {.n_los = grid().n_los,
            .n_side = grid().n_side,
            .kept_planes = static_cast<int>(counts.size(0)),
            .values = Data<int32_t>(counts)};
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
