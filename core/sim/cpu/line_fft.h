#pragma once

#include <memory>
#include <string>

#include "core/sim/physics.h"

struct fftwf_plan_s;

namespace ksztau {

// Lines of complex numbers in aligned memory that someone else owns.
struct Lines {
  Complex* data;
  ptrdiff_t stride;

  Complex* operator[](int line) const { return data + line * stride; }
  Lines From(int line) const { return {.data = (*this)[line], .stride = stride}; }
};

// Owns zeroed Lines.
class LineBuffer {
 public:
  LineBuffer(int count, int length);

  Lines lines() const { return {.data = data_.get(), .stride = stride_}; }

 private:
  struct Free {
    void operator()(Complex* data) const;
  };
  int stride_;
  std::unique_ptr<Complex, Free> data_;
};

// The one kind of transform that the simulator asks of FFTW: one contiguous complex line, out of
// place, unnormalised. For this kind FFTW's instant plans are nearly as fast as its measured ones,
// and unlike those they round alike in every run. Thread-safe.
class LineFft {
 public:
  explicit LineFft(int length);

  // Both lines must start on a cache line.
  void ToModes(const Complex* values, Complex* modes) const;
  void ToValues(const Complex* modes, Complex* values) const;

 private:
  struct Destroy {
    void operator()(fftwf_plan_s* plan) const;
  };
  std::unique_ptr<fftwf_plan_s, Destroy> forward_;
  std::unique_ptr<fftwf_plan_s, Destroy> backward_;
};

// The file that provides FFTW's functions in this process. MKL, which comes with LibTorch, exports
// the same names, and the link order decides.
std::string FftwLibraryPath();

}  // namespace ksztau
