#include "runtime/platform/time_zone.h"

#include <chrono>
#include <ctime>

#include "runtime/cpython/call.h"
#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/host_imports.h"
#include "runtime/cpython/values.h"
#include "runtime/state/interpreter_state.h"

namespace pyfence::runtime {
namespace {

struct DateTimeApi {
  // Bypasses `__import__`, because the running frame can be guarded code whose policy does not grant `datetime`.
  Ref module = stealOrThrow(PyImport_ImportModuleLevel("datetime", nullptr, nullptr, nullptr, 0));
  Ref utc = getAttribute(module, "UTC");
  Ref timeDeltaType = getAttribute(module, "timedelta");
  Ref dateTimeType = getAttribute(module, "datetime");
  Ref epoch = stealOrThrow(PyObject_CallFunction(dateTimeType, "iiiiiiiO", 1970, 1, 1, 0, 0, 0, 0, utc.get()));
};

const DateTimeApi& getDateTimeApi() {
  static const auto* const api = new DateTimeApi;
  return *api;
}

std::int64_t getIntegerAttribute(PyObject* object, const char* name) {
  const std::int64_t number = PyLong_AsLongLong(getAttribute(object, name));
  if (PyErr_Occurred()) throw PythonError{};
  return number;
}

Ref createUtcDateTime(double epochMilliseconds) {
  const DateTimeApi& api = getDateTimeApi();
  const Ref elapsed = stealOrThrow(PyObject_CallFunction(api.timeDeltaType, "iiid", 0, 0, 0, epochMilliseconds));
  return stealOrThrow(PyNumber_Add(api.epoch, elapsed));
}

}  // namespace

std::int64_t getWallSeconds(const std::tm& fields) {
  using namespace std::chrono;
  const year_month month = year(fields.tm_year + 1900) / January + months(fields.tm_mon);
  const std::int64_t dayCount = sys_days(month / 1).time_since_epoch().count() + (fields.tm_mday - 1LL);
  return dayCount * kDaySeconds + fields.tm_hour * 3600LL + fields.tm_min * 60LL + fields.tm_sec;
}

std::int64_t getWholeSeconds(PyObject* timeDelta) {
  if (timeDelta == Py_None) return 0;
  return getIntegerAttribute(timeDelta, "days") * kDaySeconds + getIntegerAttribute(timeDelta, "seconds");
}

void loadTimeZone(std::string_view name) {
  const DateTimeApi& api = getDateTimeApi();
  if (interpreterState.timeZone.name == name) return;
  const Ref tzinfo = callbacks.loadTimeZone(createString(name));
  interpreterState.timeZone = {std::string(name), tzinfo.get() == api.utc.get() ? Ref() : tzinfo};
}

bool isUtcLocal() { return !interpreterState.timeZone.tzinfo; }

PyObject* getLocalTzinfo() { return isUtcLocal() ? getDateTimeApi().utc : interpreterState.timeZone.tzinfo; }

void setTimeZone(std::string_view name) {
  loadTimeZone(name);
  pyfence_store_time_zone(name.data(), name.size());
}

Ref createLocalDateTime(double epochMilliseconds) {
  Ref utcTime = createUtcDateTime(epochMilliseconds);
  if (isUtcLocal()) return utcTime;
  if (PyObject* local = PyObject_CallOneArg(getAttribute(utcTime, "astimezone"), getLocalTzinfo())) {
    return Ref::steal(local);
  }
  if (!PyErr_ExceptionMatches(PyExc_OverflowError)) throw PythonError{};
  PyErr_Clear();
  return utcTime;
}

std::int64_t getEpochMilliseconds(PyObject* dateTime) {
  const DateTimeApi& api = getDateTimeApi();
  Ref offset = callFunction(getAttribute(api.dateTimeType, "utcoffset"), dateTime);
  if (offset == Py_None) offset = callFunction(getAttribute(getLocalTzinfo(), "utcoffset"), dateTime);
  const auto getField = [&](const char* name) { return static_cast<int>(getIntegerAttribute(dateTime, name)); };
  std::tm fields{};
  fields.tm_year = getField("year") - 1900;
  fields.tm_mon = getField("month") - 1;
  fields.tm_mday = getField("day");
  fields.tm_hour = getField("hour");
  fields.tm_min = getField("minute");
  fields.tm_sec = getField("second");
  return (getWallSeconds(fields) - getWholeSeconds(offset)) * 1000 + getField("microsecond") / 1000;
}

}  // namespace pyfence::runtime
