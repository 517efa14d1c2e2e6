// Gives a LibTorch that was built without CUDA a "cuda:0" in host memory. Its operations run the
// CPU's kernels, but refuse to mix devices as CUDA's do. That finds a tensor left on the wrong
// device without a GPU; it says nothing of CUDA's own kernels.

#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>
#include <torch/library.h>

#include "core/sim/tensor/launch.h"

namespace ksztau {
namespace {

const at::Device kGpu(at::kCUDA, 0);

struct Allocator : at::Allocator {
  at::DataPtr allocate(size_t bytes) override {
    void* memory = c10::alloc_cpu(bytes);
    return {memory, memory, c10::free_cpu, kGpu};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
} allocator;

struct Guard : c10::impl::NoOpDeviceGuardImpl<at::kCUDA> {
  at::Device getDevice() const override { return kGpu; }
  at::Device exchangeDevice(at::Device /*device*/) const override { return kGpu; }
  at::Stream getStream(at::Device /*device*/) const noexcept override {
    return at::Stream(at::Stream::DEFAULT, kGpu);
  }
  at::Stream getDefaultStream(at::Device device) const override { return getStream(device); }
  void record(void** /*event*/, const at::Stream& /*stream*/, at::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {}
  void block(void* /*event*/, const at::Stream& /*stream*/) const override {}
};
C10_REGISTER_GUARD_IMPL(CUDA, Guard);

struct MockHooks : at::CUDAHooksInterface {
  explicit MockHooks(at::CUDAHooksArgs /*arguments*/) {}
  void init() const override {}
  bool isBuilt() const override { return true; }
  bool hasPrimaryContext(at::DeviceIndex /*index*/) const override { return false; }
};

at::Tensor OnHost(const at::Tensor& tensor) {
  if (tensor.is_cpu()) return tensor;
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.dtype());
}

at::Tensor Empty(at::IntArrayRef shape, std::optional<at::ScalarType> type,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                 std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(shape, &allocator, at::DispatchKeySet(at::DispatchKey::CUDA),
                                   type.value_or(at::kFloat), format);
}

at::Tensor EmptyStrided(at::IntArrayRef shape, at::IntArrayRef strides,
                        std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                        std::optional<at::Device> /*device*/, std::optional<bool> /*pinned*/) {
  return at::detail::empty_strided_generic(shape, strides, &allocator,
                                           at::DispatchKeySet(at::DispatchKey::CUDA),
                                           type.value_or(at::kFloat));
}

at::Tensor& Copy(at::Tensor& to, const at::Tensor& from, bool /*non_blocking*/) {
  OnHost(to).copy_(OnHost(from));
  return to;
}

at::Tensor CopyAndResize(const at::Tensor& from, const at::Tensor& to) {
  return at::native::resize_(to, from.sizes()).copy_(from);
}

void RunOnHost(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  for (const c10::IValue& argument : torch::jit::last(stack, op.schema().arguments().size())) {
    argument.visit([&](const c10::IValue& value) {
      TORCH_CHECK(!value.isTensor() || !value.toTensor().defined() || value.toTensor().is_cuda() ||
                      value.toTensor().dim() == 0,
                  op.schema().name(), " got tensors on two devices");
      return false;
    });
  }
  at::native::cpu_fallback(op, stack, /*error_on_views=*/true);
}

// NOLINTBEGIN(readability-identifier-naming)
TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("empty.memory_format", Empty);
  library.impl("empty_strided", EmptyStrided);
  library.impl("copy_", Copy);
  library.impl("_copy_from_and_resize", CopyAndResize);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
}

TORCH_LIBRARY_IMPL(_, CUDA, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<RunOnHost>());
}
// NOLINTEND(readability-identifier-naming)

}  // namespace

// Takes the place of the one that nvcc compiles.
void kernel::LaunchOnGpu(int /*gpu_index*/, Extent extent, const Any& kernel) {
  Launch({}, extent, kernel);
}

}  // namespace ksztau

namespace at {
using CUDAHooks = ksztau::MockHooks;
REGISTER_CUDA_HOOKS(CUDAHooks);
}  // namespace at
