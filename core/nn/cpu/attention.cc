#include "core/nn/cpu/attention.h"

#include <omp.h>

#include <algorithm>
#include <cmath>

#include "core/base/vectorised.h"
#include "core/nn/cpu/small_matrix.h"

namespace ksztau::cpu {
namespace {

// Weights below e to this change no sum, and would make slow denormal products.
constexpr float kLeastExponent = -30;

// Where one head of one window's tokens lies in an array.
struct Place {
  const int64_t* tokens;
  int64_t first;
  int64_t token_step;
  int64_t width;
};

KSZTAU_VECTORISED void Gather(Numbers from, Place place, float scale, SmallMatrix& to) {
  for (int64_t row = 0; row < to.rows(); ++row) {
    float* values = to[row];
    from.Read(place.first + place.tokens[row] * place.token_step, place.width,
              [=](int64_t i, float value) { values[i] = scale * value; });
  }
}

KSZTAU_VECTORISED void Scatter(const SmallMatrix& from, float scale, Place place, Numbers to) {
  for (int64_t row = 0; row < from.rows(); ++row) {
    const float* values = from[row];
    to.Write(place.first + place.tokens[row] * place.token_step, place.width,
             [=](int64_t i) { return scale * values[i]; });
  }
}

// Scores are [key, query], so that sums over keys run down the lanes.
KSZTAU_VECTORISED void Softmax(const float* bias, const float* regions, SmallMatrix& scores) {
  const int64_t keys = scores.rows();
  const int64_t stride = scores.stride();
  for (int64_t query = 0; query < stride; query += kLanes) {
    float* strip = scores[0] + query;
    std::array<float, kLanes> top{};
    std::array<float, kLanes> sum{};
    top.fill(-1e30F);
    for (int64_t key = 0; key < keys; ++key) {
      const float region = regions[key];
#pragma omp simd
      for (int64_t i = 0; i < kLanes; ++i) {
        const float score = strip[key * stride + i] + bias[key * stride + query + i] +
                            (regions[query + i] == region ? 0 : kMasked);
        strip[key * stride + i] = score;
        top[i] = std::fmax(top[i], score);
      }
    }
    for (int64_t key = 0; key < keys; ++key) {
#pragma omp simd
      for (int64_t i = 0; i < kLanes; ++i) {
        const float weight = std::exp(std::fmax(strip[key * stride + i] - top[i], kLeastExponent));
        strip[key * stride + i] = weight;
        sum[i] += weight;
      }
    }
    for (float& total : sum) total = 1 / total;
    for (int64_t key = 0; key < keys; ++key) {
#pragma omp simd
      for (int64_t i = 0; i < kLanes; ++i) strip[key * stride + i] *= sum[i];
    }
  }
}

// Turns the gradient of the weights into that of the scores, and adds it to the bias's.
KSZTAU_VECTORISED void SoftmaxBackward(const SmallMatrix& weights, SmallMatrix& gradient,
                                       float* bias_gradient) {
  const int64_t stride = weights.stride();
  for (int64_t query = 0; query < stride; query += kLanes) {
    const float* weight = weights[0] + query;
    float* strip = gradient[0] + query;
    std::array<float, kLanes> mean{};
    for (int64_t row = 0; row < weights.rows() * stride; row += stride) {
#pragma omp simd
      for (int64_t i = 0; i < kLanes; ++i) mean[i] += weight[row + i] * strip[row + i];
    }
    for (int64_t row = 0; row < weights.rows() * stride; row += stride) {
#pragma omp simd
      for (int64_t i = 0; i < kLanes; ++i) {
        strip[row + i] = weight[row + i] * (strip[row + i] - mean[i]);
        bias_gradient[row + query + i] += strip[row + i];
      }
    }
  }
}

// One thread's work on one item at a time: a head of a window of an image.
class Item {
 public:
  explicit Item(const Attention& attention)
      : all_(attention),
        scale_(1 / std::sqrt(static_cast<float>(all_.head_width))),
        queries_(all_.area, all_.head_width),
        keys_(queries_),
        values_(queries_),
        result_(queries_),
        incoming_(queries_),
        transposed_(all_.head_width, all_.area),
        weights_(all_.area, all_.area),
        gradient_(weights_) {}

  void Forward(int64_t item, Numbers mixed) {
    Weigh(item);
    result_.SetToTransposedProduct(weights_, values_);
    Scatter(result_, 1, PlaceOf(0, 1), mixed);
  }

  void Backward(int64_t item, Numbers mixed_gradient, Numbers qkv_gradient, float* bias_gradient) {
    Weigh(item);
    Gather(mixed_gradient, PlaceOf(0, 1), 1, incoming_);
    result_.SetToProduct(weights_, incoming_);
    Scatter(result_, 1, PlaceOf(2, 3), qkv_gradient);
    transposed_.SetToTranspose(incoming_);
    gradient_.SetToProduct(values_, transposed_);
    SoftmaxBackward(weights_, gradient_, bias_gradient + BiasOffset());
    result_.SetToProduct(gradient_, queries_);
    Scatter(result_, 1, PlaceOf(1, 3), qkv_gradient);
    result_.SetToTransposedProduct(gradient_, keys_);
    Scatter(result_, scale_, PlaceOf(0, 3), qkv_gradient);
  }

 private:
  void Weigh(int64_t item) {
    head_ = item % all_.heads;
    window_ = item / all_.heads % all_.windows;
    image_ = item / all_.heads / all_.windows;
    Gather(all_.qkv, PlaceOf(0, 3), scale_, queries_);
    Gather(all_.qkv, PlaceOf(1, 3), 1, keys_);
    Gather(all_.qkv, PlaceOf(2, 3), 1, values_);
    transposed_.SetToTranspose(queries_);
    weights_.SetToProduct(keys_, transposed_);
    Softmax(all_.bias + BiasOffset(), all_.regions + window_ * weights_.stride(), weights_);
  }

  // In an array whose tokens each have `parts` runs of all heads.
  Place PlaceOf(int64_t part, int64_t parts) const {
    const int64_t step = parts * all_.heads * all_.head_width;
    return {.tokens = all_.tokens + window_ * all_.area,
            .first = image_ * all_.windows * all_.area * step +
                     (part * all_.heads + head_) * all_.head_width,
            .token_step = step,
            .width = all_.head_width};
  }

  int64_t BiasOffset() const { return head_ * all_.area * weights_.stride(); }

  Attention all_;
  float scale_;
  int64_t image_ = 0;
  int64_t window_ = 0;
  int64_t head_ = 0;
  SmallMatrix queries_;
  SmallMatrix keys_;
  SmallMatrix values_;
  SmallMatrix result_;
  SmallMatrix incoming_;
  SmallMatrix transposed_;
  SmallMatrix weights_;
  SmallMatrix gradient_;
};

int64_t Items(const Attention& all) { return all.batch * all.windows * all.heads; }

}  // namespace

void Attend(const Attention& attention, Numbers mixed) {
#pragma omp parallel
  {
    Item item(attention);
#pragma omp for schedule(static)
    for (int64_t i = 0; i < Items(attention); ++i) item.Forward(i, mixed);
  }
}

void AttendBackward(const Attention& attention, Numbers mixed_gradient, Numbers qkv_gradient,
                    float* bias_gradient) {
  const int64_t bias_size = attention.heads * attention.area * RoundUp(attention.area, kLanes);
  // Summed in the order of the threads, so that a run repeats.
  std::vector shares(omp_get_max_threads(), std::vector<float>(bias_size));
#pragma omp parallel
  {
    Item item(attention);
#pragma omp for schedule(static)
    for (int64_t i = 0; i < Items(attention); ++i) {
      item.Backward(i, mixed_gradient, qkv_gradient, shares[omp_get_thread_num()].data());
    }
  }
  for (const std::vector<float>& share : shares) {
    for (int64_t i = 0; i < bias_size; ++i) bias_gradient[i] += share[i];
  }
}

}  // namespace ksztau::cpu
