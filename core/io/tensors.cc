#include "core/io/tensors.h"

#include <algorithm>
#include <array>

namespace ksztau {
namespace {

// In the order of DType.
constexpr std::array kScalarTypes = {at::kFloat, at::kDouble, at::kLong, at::kHalf, at::kBFloat16};

DType DTypeOf(const at::Tensor& tensor) {
  const auto* found = std::ranges::find(kScalarTypes, tensor.scalar_type());
  TORCH_CHECK(found != kScalarTypes.end(), "cannot store ", tensor.scalar_type());
  return static_cast<DType>(found - kScalarTypes.begin());
}

}  // namespace

void WriteTensors(const std::filesystem::path& path, FileFormat format, const Tensors& tensors,
                  Metadata metadata) {
  std::vector<at::Tensor> on_host;
  Arrays arrays;
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor& plain = on_host.emplace_back(tensor.detach().cpu().contiguous());
    arrays[name] = {
        .dtype = DTypeOf(plain),
        .shape = plain.sizes().vec(),
        .bytes = {static_cast<const std::byte*>(plain.const_data_ptr()), plain.nbytes()}};
  }
  WriteSafetensors(path, format, arrays, std::move(metadata));
}

at::Tensor TensorIn(const SafetensorsFile& file, std::string_view name) {
  const ArrayView& array = file.Array(name);
  return at::from_blob(const_cast<std::byte*>(array.bytes.data()), array.shape,
                       kScalarTypes.at(static_cast<size_t>(array.dtype)));
}

at::Tensor CopyOf(const SafetensorsFile& file, std::string_view name) {
  const ArrayView& array = file.Array(name);
  at::Tensor copy = at::empty(array.shape, kScalarTypes.at(static_cast<size_t>(array.dtype)));
  std::ranges::copy(array.bytes, static_cast<std::byte*>(copy.data_ptr()));
  return copy;
}

void ReadTensors(const SafetensorsFile& file, const Tensors& tensors) {
  for (const auto& [name, tensor] : tensors) {
    file.Checked(name, DTypeOf(tensor), tensor.sizes().vec());
  }
  for (const auto& [name, tensor] : tensors) tensor.detach().copy_(TensorIn(file, name));
}

}  // namespace ksztau
