#include "server/serving/compatibility.h"

#include "core/base/error.h"
#include "proto/conventions.h"

namespace ksztau::server {

void RequireCompatible(const v1::Model& model, int height, int width, double field_deg) {
  Require(height == model.side() && width == model.side(),
          "the maps are {} × {} pixels, but model {} was trained on {} × {}", height, width,
          model.name(), model.side(), model.side());
  Require(SameField(field_deg, model.field_deg()),
          "the maps are {:.4g}° across, but model {} was trained on {:.4g}°", field_deg,
          model.name(), model.field_deg());
}

}  // namespace ksztau::server
