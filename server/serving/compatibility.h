#pragma once

#include "ksztau/v1/model.pb.h"

namespace ksztau::server {

// Throws InvalidInput, giving both values, unless the model was trained on maps of this shape and
// field of view.
void RequireCompatible(const v1::Model& model, int height, int width, double field_deg);

}  // namespace ksztau::server
