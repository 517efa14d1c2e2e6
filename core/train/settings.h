#pragma once

// A recipe's fields as text, one at a time.

#include "core/train/recipe.h"

namespace ksztau {

// Throws InvalidInput for an unknown key, or a value that the setting by itself cannot have.
Recipe Changed(Recipe recipe, const Settings& changes);

// For a key that SettingsOf has.
enum class SettingForm : uint8_t { kWhole, kList, kOther };
SettingForm FormOf(std::string_view key);

}  // namespace ksztau
