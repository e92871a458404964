// Implements the C library's `localtime` and `mktime` with the tzinfo of time_zone.h. Only the wasm build has it.
#include <emscripten/em_macros.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <set>

#include "runtime/cpython/call.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/host_imports.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"
#include "runtime/limits/budget.h"
#include "runtime/platform/time_zone.h"

namespace pyfence::runtime {
namespace {

// Two days inside the range of datetime, so that no UTC offset leaves it.
constexpr std::int64_t kMinEpochSeconds = -62'135'596'800 + 2 * kDaySeconds;
constexpr std::int64_t kMaxEpochSeconds = 253'402'300'800 - 2 * kDaySeconds;

struct UtcOffset {
  std::int64_t seconds = 0;
  bool isDst = false;
  const char* abbreviation = "UTC";
};

// The C library gives `localtime` no way to fail, so this must not raise or count against eval-max-alloc.
UtcOffset findUtcOffset(std::int64_t epochSeconds) {
  static auto* const abbreviations = new std::set<std::string, std::less<>>;
  const UnlimitedAllocationScope unlimited;
  Ref pendingError = Ref::steal(PyErr_GetRaisedException());
  UtcOffset offset;
  const int status = translateToStatus([&] {
    const std::int64_t clamped = std::clamp(epochSeconds, kMinEpochSeconds, kMaxEpochSeconds);
    const Ref local = createLocalDateTime(static_cast<double>(clamped) * 1000);
    const auto query = [&](const char* name) { return callFunction(getAttribute(getLocalTzinfo(), name), local); };
    offset = {getWholeSeconds(query("utcoffset")), getWholeSeconds(query("dst")) != 0,
              abbreviations->emplace(getUtf8(query("tzname"))).first->c_str()};
  });
  // Only an exhausted heap causes a failure, and any fallback offset would be a wrong result.
  if (status < 0) std::abort();
  PyErr_SetRaisedException(pendingError.release());
  return offset;
}

// The offset with which `mktime` reads a wall-clock time. `isDst` is negative if the caller does not know.
std::int64_t chooseUtcOffset(std::int64_t wallSeconds, int isDst) {
  const UtcOffset before = findUtcOffset(wallSeconds - kDaySeconds);
  const UtcOffset after = findUtcOffset(wallSeconds + kDaySeconds);
  const auto isValid = [&](const UtcOffset& offset) {
    return findUtcOffset(wallSeconds - offset.seconds).seconds == offset.seconds;
  };
  // A repeated or skipped time has the earlier offset, as with fold=0.
  const UtcOffset actual = before.seconds == after.seconds || isValid(before) || !isValid(after) ? before : after;
  if (isDst < 0 || actual.isDst == (isDst > 0)) return actual.seconds;
  for (std::int64_t dayCount = 1; dayCount < 366; dayCount += 14) {
    for (const std::int64_t direction : {-1, 1}) {
      const UtcOffset nearby = findUtcOffset(wallSeconds + direction * dayCount * kDaySeconds);
      if (nearby.isDst != actual.isDst) return nearby.seconds;
    }
  }
  return actual.seconds;
}

}  // namespace

// The functions that the worker calls. js/worker/pyodide/host-imports.ts declares them.
extern "C" {

// The name is the pending request, of `length` bytes.
EMSCRIPTEN_KEEPALIVE void pyfence_restore_time_zone(std::size_t length) {
  std::string name(length, '\0');
  pyfence_take_request(name.data());
  if (translateToStatus([&] { loadTimeZone(name); }) < 0) std::abort();
}

EMSCRIPTEN_KEEPALIVE void pyfence_localtime(std::time_t time, std::tm* fields) {
  const UtcOffset offset = isUtcLocal() ? UtcOffset{} : findUtcOffset(time);
  const std::time_t wallSeconds = time + offset.seconds;
  gmtime_r(&wallSeconds, fields);
  fields->tm_isdst = offset.isDst ? 1 : 0;
  fields->tm_gmtoff = static_cast<long>(offset.seconds);
  fields->tm_zone = offset.abbreviation;
  // The C library overwrites `tm_zone` with this entry when the call returns.
  tzname[fields->tm_isdst] = const_cast<char*>(offset.abbreviation);
}

EMSCRIPTEN_KEEPALIVE std::time_t pyfence_mktime(std::tm* fields) {
  const std::int64_t year = fields->tm_year + 1900LL + fields->tm_mon / 12;
  if (std::abs(year) >= static_cast<int>(std::chrono::year::max())) return -1;
  const std::int64_t wallSeconds = getWallSeconds(*fields);
  const std::time_t time = wallSeconds - (isUtcLocal() ? 0 : chooseUtcOffset(wallSeconds, fields->tm_isdst));
  pyfence_localtime(time, fields);
  return time;
}
}

}  // namespace pyfence::runtime
