// Python's local time zone, as the tzinfo that `zoneinfo` returns.
#pragma once

#include <cstdint>
#include <ctime>
#include <string_view>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

inline constexpr std::int64_t kDaySeconds = 86'400;

bool isUtcLocal();
// Returns a borrowed reference.
PyObject* getLocalTzinfo();

// Returns the seconds since 1970 of `fields` read as UTC. Fields outside their ranges carry over.
std::int64_t getWallSeconds(const std::tm& fields);
// Returns 0 for None.
std::int64_t getWholeSeconds(PyObject* timeDelta);

// Returns an aware datetime in the local time zone, or in UTC if the local date is outside the years 1 to 9999.
Ref createLocalDateTime(double epochMilliseconds);

// Rounds down. A naive `dateTime` is in the local time zone.
std::int64_t getEpochMilliseconds(PyObject* dateTime);

// Changes the local time zone until the next restore.
void loadTimeZone(std::string_view name);
// Changes the local time zone. The host applies it again after each restore.
void setTimeZone(std::string_view name);

}  // namespace pyfence::runtime
