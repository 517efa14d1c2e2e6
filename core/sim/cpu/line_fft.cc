#include "core/sim/cpu/line_fft.h"

#include <dlfcn.h>
#include <fftw3.h>

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>

#include "core/sim/cpu/layout.h"

namespace ksztau {
namespace {

// Only executing a plan is thread-safe.
std::mutex planner_mutex;

fftwf_complex* ForFftw(const Complex* line) {
  return reinterpret_cast<fftwf_complex*>(const_cast<Complex*>(line));
}

fftwf_plan Plan(int length, int sign) {
  const LineBuffer buffer(2, length);
  const std::scoped_lock lock(planner_mutex);
  return fftwf_plan_dft_1d(length, ForFftw(buffer.lines()[0]), ForFftw(buffer.lines()[1]), sign,
                           FFTW_ESTIMATE | FFTW_PRESERVE_INPUT);
}

}  // namespace

LineBuffer::LineBuffer(int count, int length) : stride_(LineStride(length)) {
  const size_t bytes = sizeof(Complex) * count * stride_;
  data_.reset(static_cast<Complex*>(std::aligned_alloc(kCacheLineBytes, bytes)));
  if (!data_) throw std::bad_alloc();
  std::memset(data_.get(), 0, bytes);
}

void LineBuffer::Free::operator()(Complex* data) const { std::free(data); }

LineFft::LineFft(int length)
    : forward_(Plan(length, FFTW_FORWARD)), backward_(Plan(length, FFTW_BACKWARD)) {}

void LineFft::ToModes(const Complex* values, Complex* modes) const {
  fftwf_execute_dft(forward_.get(), ForFftw(values), ForFftw(modes));
}

void LineFft::ToValues(const Complex* modes, Complex* values) const {
  fftwf_execute_dft(backward_.get(), ForFftw(modes), ForFftw(values));
}

void LineFft::Destroy::operator()(fftwf_plan_s* plan) const {
  const std::scoped_lock lock(planner_mutex);
  fftwf_destroy_plan(plan);
}

std::string FftwLibraryPath() {
  Dl_info info{};
  dladdr(dlsym(RTLD_DEFAULT, "fftwf_execute_dft"), &info);
  return info.dli_fname != nullptr ? info.dli_fname : "";
}

}  // namespace ksztau
