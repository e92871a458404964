#include "policy/scalars.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <ranges>
#include <stdexcept>

#include "support/characters.h"
#include "support/strings.h"

namespace pyfence::policy {
namespace {

struct Unit {
  std::string_view suffix;
  double factor;
};

struct Quantity {
  std::span<const Unit> units;
  std::string_view expected;
};

constexpr Unit kNoUnit[] = {{"", 1}};
constexpr Unit kSizeUnits[] = {{"", 1}, {"b", 1}, {"kb", 1e3}, {"mb", 1e6}, {"gb", 1e9}};
// In microseconds, so that every value is a whole number.
constexpr Unit kDurationUnits[] = {{"", 1e6}, {"ms", 1e3}, {"s", 1e6}, {"m", 6e7}};

constexpr Quantity kCount{kNoUnit, "a whole number such as 100_000"};
constexpr Quantity kSize{kSizeUnits, "a size such as 500KB, 10MB or 1GB"};
constexpr Quantity kDuration{kDurationUnits, "a duration such as 250ms, 2s or 1m"};

// JavaScript's Number.MAX_SAFE_INTEGER.
constexpr double kMaxSafeInteger = 9007199254740991.0;

enum class ScalarType : std::uint8_t { Namespace, Objects, Timeout, Limit };

struct Scalar {
  std::string_view key;
  std::string_view option;
  ScalarType type;
  const Quantity* quantity = nullptr;
  std::uint64_t Limits::* limit = nullptr;
};

constexpr Scalar kScalars[] = {
    {"eval-namespace", "namespace", ScalarType::Namespace},
    {"eval-objects", "objects", ScalarType::Objects},
    {"eval-timeout", "timeout", ScalarType::Timeout, &kDuration},
    {"eval-max-iterations", "maxIterations", ScalarType::Limit, &kCount, &Limits::maxIterations},
    {"eval-max-call-depth", "maxCallDepth", ScalarType::Limit, &kCount, &Limits::maxCallDepth},
    {"eval-max-depth", "maxDepth", ScalarType::Limit, &kCount, &Limits::maxDepth},
    {"eval-max-nodes", "maxNodes", ScalarType::Limit, &kCount, &Limits::maxNodes},
    {"eval-max-alloc", "maxAlloc", ScalarType::Limit, &kSize, &Limits::maxAllocBytes},
    {"eval-max-leaked-threads", "maxLeakedThreads", ScalarType::Limit, &kCount, &Limits::maxLeakedThreads},
};

// In the order of the Namespace enumeration.
constexpr std::string_view kNamespaceModes[] = {"adaptive", "closed", "caller"};
constexpr std::string_view kObjectModes[] = {"none", "own"};

const Scalar& getScalar(std::string_view key) { return *std::ranges::find(kScalars, key, &Scalar::key); }

// Returns nullopt unless `text` is a number followed by one of the quantity's units.
std::optional<double> parseAmount(std::string_view text, const Quantity& quantity) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789_.+-eE"), text.size());
  std::string number;
  for (std::size_t i = 0; i < end; ++i) {
    const bool separator = text[i] == '_' && i > 0 && i + 1 < end && isDigit(text[i - 1]) && isDigit(text[i + 1]);
    if (!separator) number += text[i];
  }
  char* parseEnd = nullptr;
  const double amount = std::strtod(number.c_str(), &parseEnd);
  const auto unit = std::ranges::find(quantity.units, toLowerCase(trim(text.substr(end))), &Unit::suffix);
  if (number.empty() || *parseEnd != '\0' || unit == quantity.units.end()) return std::nullopt;
  // "100.000" means 100,000 in many locales, so a count must have no decimal point.
  if (&quantity == &kCount && (amount != std::floor(amount) || number.contains('.'))) {
    return std::nullopt;
  }
  return std::round(amount * unit->factor);
}

std::unexpected<std::string> createError(std::initializer_list<std::string_view> parts) {
  return std::unexpected(concat(parts));
}

std::expected<void, std::string> setAmount(Profile& profile, const Scalar& scalar, std::string_view value) {
  const std::optional<double> amount = parseAmount(value, *scalar.quantity);
  if (!amount) return createError({scalar.key, " expects ", scalar.quantity->expected, ", not ", quote(value)});
  if (*amount < 1) return createError({scalar.key, " must be greater than zero, not ", quote(value)});
  if (*amount > kMaxSafeInteger) return createError({scalar.key, " is too large: ", quote(value)});
  if (scalar.type == ScalarType::Timeout) {
    profile.limits.timeoutMs = *amount / 1e3;
  } else {
    profile.limits.*scalar.limit = static_cast<std::uint64_t>(*amount);
  }
  return {};
}

std::expected<void, std::string> setMode(Profile& profile, const Scalar& scalar, std::string_view value) {
  const Names modes = scalar.type == ScalarType::Namespace ? Names(kNamespaceModes) : Names(kObjectModes);
  const auto mode = std::ranges::find(modes, value);
  if (mode == modes.end())
    return createError({"unknown mode ", quote(value), ", expected one of ['", join(modes, "', '"), "']"});
  if (scalar.type == ScalarType::Namespace) {
    profile.namespaceMode = static_cast<Namespace>(mode - modes.begin());
  } else {
    profile.ownObjects = mode != modes.begin();
  }
  return {};
}

std::string formatDuration(double milliseconds) {
  const auto micros = static_cast<std::uint64_t>(std::round(milliseconds * 1e3));
  if (micros % 1'000'000 == 0) return std::to_string(micros / 1'000'000) + "s";
  if (micros % 1000 == 0) return std::to_string(micros / 1000) + "ms";
  return concat({std::to_string(micros / 1000), ".", std::to_string(1000 + micros % 1000).substr(1), "ms"});
}

}  // namespace

std::vector<std::string_view> getScalarKeys() {
  return kScalars | std::views::transform(&Scalar::key) | std::ranges::to<std::vector>();
}

bool isScalarKey(std::string_view key) { return std::ranges::contains(kScalars, key, &Scalar::key); }

std::expected<void, std::string> setScalar(Profile& profile, std::string_view key, std::string_view value) {
  if (value.starts_with("DENY:"))
    return createError({"DENY: applies to list keys only, and ", key, " takes one value"});
  if (value.contains('*')) {
    return createError({"patterns apply to list keys only, and ", key, " takes one value"});
  }
  const Scalar& scalar = getScalar(key);
  profile.scalarsSet.emplace(key);
  return scalar.quantity ? setAmount(profile, scalar, value) : setMode(profile, scalar, value);
}

std::string formatScalar(const Profile& profile, std::string_view key) {
  const Scalar& scalar = getScalar(key);
  switch (scalar.type) {
    case ScalarType::Namespace: return std::string(kNamespaceModes[std::to_underlying(profile.namespaceMode)]);
    case ScalarType::Objects: return std::string(kObjectModes[profile.ownObjects ? 1 : 0]);
    case ScalarType::Timeout: return formatDuration(profile.limits.timeoutMs);
    case ScalarType::Limit: break;
  }
  return std::to_string(profile.limits.*scalar.limit);
}

void overrideLimit(Profile& profile, std::string_view key, std::string_view value) {
  std::vector<std::string_view> spellings;
  for (const Scalar& scalar : kScalars) {
    if (key == scalar.key || key == scalar.option) {
      const auto result = setScalar(profile, scalar.key, trim(value));
      if (!result) throw std::invalid_argument("limits: " + result.error());
      return;
    }
    spellings.insert(spellings.end(), {scalar.key, scalar.option});
  }
  throw std::invalid_argument(
      concat({"limits: unknown key ", quote(key), ", closest known key is ", quote(findClosest(key, spellings))}));
}

}  // namespace pyfence::policy
