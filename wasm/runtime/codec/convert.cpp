#include "runtime/codec/convert.h"

#include "runtime/codec/tags.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/attributes.h"
#include "runtime/limits/budget.h"
#include "runtime/session/session.h"

namespace pyfence::runtime::codec {
namespace {

// Imports nothing: a module that is not loaded has no instances. Returns null in that case.
Ref findLoaded(const char* moduleName, const char* name) {
  PyObject* module = PyDict_GetItem(PyImport_GetModuleDict(), internString(moduleName));
  if (!module || !PyModule_Check(module)) return {};
  return borrow(PyDict_GetItem(PyModule_GetDict(module), internString(name)));
}

// Unlike isinstance(), it runs no `__class__` or `__instancecheck__` of the object's.
bool isInstance(PyObject* object, const char* moduleName, const char* typeName) {
  const Ref type = findLoaded(moduleName, typeName);
  return type && PyType_Check(type.get()) && PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(type.get()));
}

template <typename... Arguments>
Ref callMethod(PyObject* object, const char* name, const Arguments&... arguments) {
  return callFunction(getAttribute(object, name), arguments...);
}

// A tool can return its argument, so whatever is converted is readable by the code.
bool isReadable(PyObject* object, PyObject* name) { return !findSession() || mayRead(object, name); }

void checkSize(double minBytes, std::size_t maxBytes) {
  if (minBytes > static_cast<double>(maxBytes)) throwSizeError(maxBytes);
}

// Null unless every name is a readable attribute.
Ref collectAttributes(PyObject* object, PyObject* names) {
  Ref attributes = stealOrThrow(PyDict_New());
  for (PyObject* name : getItems(names)) {
    if (!PyUnicode_CheckExact(name) || !isReadable(object, name)) return {};
    checkStatus(PyDict_SetItem(attributes, name, stealOrThrow(PyObject_GetAttr(object, name))));
  }
  return attributes;
}

Ref convertDataclass(PyObject* object) {
  const Ref fields = borrow(_PyType_Lookup(Py_TYPE(object), internString("__dataclass_fields__")));
  if (!fields || !PyDict_CheckExact(fields.get())) return {};
  // ClassVar and InitVar entries have other markers.
  const Ref fieldMarker = findLoaded("dataclasses", "_FIELD");
  const Ref names = stealOrThrow(PyList_New(0));
  for (PyObject* pair : Iteration(stealOrThrow(PyDict_Items(fields)))) {
    const Ref marker = getAttribute(getItems(pair)[1], "_field_type");
    if (marker.get() == fieldMarker.get()) checkStatus(PyList_Append(names, getItems(pair)[0]));
  }
  return collectAttributes(object, names);
}

// ISO 8601, such as "P1DT2H3M4.5S" or "-PT1S".
Ref formatDuration(PyObject* timeDelta) {
  const bool isNegative = toDouble(getAttribute(timeDelta, "days")) < 0;
  const Ref magnitude = isNegative ? stealOrThrow(PyNumber_Negative(timeDelta)) : borrow(timeDelta);
  const auto getField = [&](const char* name) { return toSize(getAttribute(magnitude, name)); };
  const auto formatPart = [](std::size_t count, char unit) { return count > 0 ? std::to_string(count) + unit : ""; };
  const std::size_t seconds = getField("seconds");
  const std::string days = formatPart(getField("days"), 'D');
  std::string time = formatPart(seconds / 3600, 'H') + formatPart(seconds / 60 % 60, 'M');
  if (const std::size_t microseconds = getField("microseconds"); microseconds > 0) {
    const std::string digits = std::to_string(1'000'000 + microseconds);
    time += std::to_string(seconds % 60) + "." + digits.substr(1, digits.find_last_not_of('0')) + "S";
  } else {
    time += formatPart(seconds % 60, 'S');
  }
  if (days.empty() && time.empty()) time = "0S";
  return createString((isNegative ? "-P" : "P") + days + (time.empty() ? "" : "T" + time));
}

// Iterates as `baseType` does, because a subclass's `__iter__` may never end.
Ref collectItems(PyObject* object, PyObject* baseType) {
  return stealOrThrow(PySequence_List(stealOrThrow(reinterpret_cast<PyTypeObject*>(baseType)->tp_iter(object))));
}

Ref convertStandard(PyObject* object, std::size_t maxBytes) {
  if (isEnumMember(object)) return isReadable(object, internString("value")) ? getAttribute(object, "value") : Ref();
  if (PyDictKeys_Check(object) || PyDictValues_Check(object) || PyDictItems_Check(object)) {
    return stealOrThrow(PySequence_List(object));
  }
  if (isInstance(object, "decimal", "Decimal") || isInstance(object, "fractions", "Fraction") ||
      isInstance(object, "pathlib", "PurePath") || isInstance(object, "uuid", "UUID")) {
    return stealOrThrow(PyObject_Str(object));
  }
  if (isInstance(object, "datetime", "date") || isInstance(object, "datetime", "time")) {
    return callMethod(object, "isoformat");
  }
  if (isInstance(object, "datetime", "timedelta")) return formatDuration(object);
  if (isInstance(object, "collections", "deque")) return collectItems(object, findLoaded("collections", "deque"));
  if (isInstance(object, "array", "array")) {
    checkSize(static_cast<double>(Py_SIZE(object)) * kMinNumberBytes, maxBytes);
    return collectItems(object, findLoaded("array", "array"));
  }
  if (isInstance(object, "types", "SimpleNamespace")) {
    return collectAttributes(object, stealOrThrow(PyDict_Keys(stealOrThrow(PyObject_GenericGetDict(object, nullptr)))));
  }
  return convertDataclass(object);
}

// For an array or a scalar.
Ref convertNumpy(PyObject* object, std::size_t maxBytes) {
  const Ref dtype = getAttribute(object, "dtype");
  const std::string kind(getUtf8(getAttribute(dtype, "kind")));
  // A broadcast array can be far larger than its memory, and an empty one can have any number of empty rows.
  double itemCount = 1;
  for (PyObject* length : Iteration(getAttribute(object, "shape"))) {
    itemCount *= toDouble(length);
    checkSize(itemCount * (kind == "b" || kind == "O" ? 1 : kMinNumberBytes), maxBytes);
  }
  Ref source = borrow(object);
  if (kind == "M" || kind == "m") {
    // `tolist` gives a bare count for the units that Python's own types cannot hold.
    const std::string unit(getUtf8(getItems(callFunction(findLoaded("numpy", "datetime_data"), dtype))[0]));
    if (kind == "m" && (unit == "Y" || unit == "M")) return {};
    if (unit == "ns" || unit == "ps" || unit == "fs" || unit == "as") {
      source = callMethod(object, "astype", createString(kind + "8[us]"));
    }
  } else if (kind == "f" && toSize(getAttribute(dtype, "itemsize")) > sizeof(double)) {
    source = callMethod(object, "astype", createString("float64"));
  }
  Ref plain = callMethod(source, "tolist");
  // A complex scalar keeps its own type and repr.
  return kind == "c" && !PyList_Check(plain.get()) ? Ref() : plain;
}

// A list of the values of a Series, an Index or an extension array, with None for each missing one.
Ref collectColumn(PyObject* column, std::size_t maxBytes) {
  checkSize(static_cast<double>(checkStatus(PyObject_Length(column))), maxBytes);
  Ref values = stealOrThrow(PySequence_List(callMethod(column, "tolist")));
  if (isInstance(column, "pandas", "MultiIndex")) return values;
  Py_ssize_t index = 0;
  for (PyObject* isMissing : Iteration(callMethod(callMethod(column, "isna"), "tolist"))) {
    if (isMissing == Py_True) checkStatus(PyList_SetItem(values, index, getNone().release()));
    ++index;
  }
  return values;
}

// Null if a label repeats, as a dict would drop values.
Ref convertSeries(PyObject* series, std::size_t maxBytes) {
  const Ref labels = collectColumn(getAttribute(series, "index"), maxBytes);
  const Ref pairs = callFunction(reinterpret_cast<PyObject*>(&PyZip_Type), labels, collectColumn(series, maxBytes));
  Ref dict = callFunction(reinterpret_cast<PyObject*>(&PyDict_Type), pairs);
  return PyDict_GET_SIZE(dict.get()) == PyList_GET_SIZE(labels.get()) ? dict : Ref();
}

// The levels of a MultiIndex label are joined with dots.
Ref formatColumnLabel(PyObject* label) {
  if (!PyTuple_Check(label)) return stealOrThrow(PyObject_Str(label));
  const Ref parts = stealOrThrow(PyList_New(0));
  for (PyObject* level : getItems(label)) {
    const Ref part = stealOrThrow(PyObject_Str(level));
    if (PyUnicode_GET_LENGTH(part.get()) > 0) checkStatus(PyList_Append(parts, part));
  }
  return stealOrThrow(PyUnicode_Join(createString("."), parts));
}

// Returns the levels of `index` by key. An unnamed index of integers only numbers the rows, and gives none.
Ref collectIndexColumns(PyObject* index, PyObject* dataColumns, std::size_t maxBytes) {
  Ref columns = stealOrThrow(PyDict_New());
  const Ref names = stealOrThrow(PySequence_List(getAttribute(index, "names")));
  const bool hasOneLevel = getItems(names).size() == 1;
  for (std::size_t level = 0; level < getItems(names).size(); ++level) {
    PyObject* name = getItems(names)[level];
    const Ref values = callMethod(index, "_get_level_values", stealOrThrow(PyLong_FromSize_t(level)));
    const Ref kind = getAttribute(getAttribute(values, "dtype"), "kind");
    if (hasOneLevel && name == Py_None && (getUtf8(kind) == "i" || getUtf8(kind) == "u")) continue;
    Ref key = name == Py_None ? createString(hasOneLevel ? "index" : "level_" + std::to_string(level))
                              : formatColumnLabel(name);
    while (checkStatus(PyDict_Contains(dataColumns, key)) || checkStatus(PyDict_Contains(columns, key))) {
      key = stealOrThrow(PyUnicode_Concat(createString("index_"), key));
    }
    checkStatus(PyDict_SetItem(columns, key, collectColumn(values, maxBytes)));
  }
  return columns;
}

// Null if a column label repeats.
Ref convertDataFrame(PyObject* frame, std::size_t maxBytes) {
  const Py_ssize_t rowCount = checkStatus(PyObject_Length(frame));
  const Py_ssize_t columnCount = checkStatus(PyObject_Length(getAttribute(frame, "columns")));
  checkSize(static_cast<double>(rowCount) * (static_cast<double>(columnCount) + 1) * kMinNumberBytes, maxBytes);
  const Ref dataColumns = stealOrThrow(PyDict_New());
  for (PyObject* pair : Iteration(callMethod(frame, "items"))) {
    const Ref column = collectColumn(stealOrThrow(PySequence_GetItem(pair, 1)), maxBytes);
    checkStatus(PyDict_SetItem(dataColumns, formatColumnLabel(stealOrThrow(PySequence_GetItem(pair, 0))), column));
  }
  if (PyDict_GET_SIZE(dataColumns.get()) != columnCount) return {};
  const Ref columns = collectIndexColumns(getAttribute(frame, "index"), dataColumns, maxBytes);
  checkStatus(PyDict_Update(columns, dataColumns));
  Ref rows = stealOrThrow(PyList_New(0));
  for (Py_ssize_t rowIndex = 0; rowIndex < rowCount; ++rowIndex) {
    const Ref row = stealOrThrow(PyDict_New());
    PyObject* key = nullptr;
    PyObject* column = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(columns, &position, &key, &column);) {
      checkStatus(PyDict_SetItem(row, key, stealOrThrow(PySequence_GetItem(column, rowIndex))));
    }
    checkStatus(PyList_Append(rows, row));
  }
  return rows;
}

bool isPandasMissingValue(PyObject* object) {
  return object == findLoaded("pandas", "NaT").get() || object == findLoaded("pandas", "NA").get();
}

Ref convert(PyObject* object, std::size_t maxBytes) {
  if (isInstance(object, "numpy", "generic") || isInstance(object, "numpy", "ndarray")) {
    return convertNumpy(object, maxBytes);
  }
  if (isPandasMissingValue(object)) return getNone();
  if (isInstance(object, "pandas", "DataFrame")) return convertDataFrame(object, maxBytes);
  if (isInstance(object, "pandas", "Series")) return convertSeries(object, maxBytes);
  if (isInstance(object, "pandas", "Index") || isInstance(object, "pandas.api.extensions", "ExtensionArray")) {
    return collectColumn(object, maxBytes);
  }
  return convertStandard(object, maxBytes);
}

}  // namespace

bool isEnumMember(PyObject* object) { return isInstance(object, "enum", "Enum"); }

bool isDateTime(PyObject* object) {
  return isInstance(object, "datetime", "datetime") && !isPandasMissingValue(object);
}

Ref convertToPlain(PyObject* object, std::size_t maxBytes) {
  try {
    return convert(object, maxBytes);
  } catch (const PythonError&) {
    if (isStopped() || !PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_MemoryError)) throw;
    PyErr_Clear();
    return {};
  }
}

}  // namespace pyfence::runtime::codec
