#include "runtime/grading/audit_hook.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <initializer_list>
#include <optional>

#include "runtime/cpython/call.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/paths.h"
#include "runtime/cpython/values.h"

namespace pyfence::runtime {
namespace {

using StringList = std::initializer_list<std::string_view>;

bool isAnyOf(std::string_view text, StringList candidates) { return std::ranges::contains(candidates, text); }

bool startsWithAny(std::string_view text, StringList prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

[[noreturn]] void denyOperation(std::string_view operation) {
  throwPythonError(PyExc_PermissionError, std::string(operation) + " is not allowed in a graded run");
}

// Frames

// The tests are compiled before the hook is installed, and afterwards only a library may use one of these filenames.
bool isTrustedFile(PyObject* filename) {
  return PyUnicode_Check(filename) && (isLibraryFile(getUtf8(filename)) || getUtf8(filename).starts_with("<test>"));
}

// Whether `code` is a library function that returns a frame to its caller.
bool returnsFrames(const PyCodeObject& code) {
  const std::string_view file = getUtf8(code.co_filename);
  const std::string_view name = getUtf8(code.co_name);
  if (file.ends_with("/inspect.py")) return isAnyOf(name, {"currentframe", "stack", "trace", "getinnerframes"});
  if (file.ends_with("/traceback.py")) return name.contains("walk_");
  if (file.ends_with("/logging/__init__.py")) return isAnyOf(name, {"<lambda>", "currentframe"});
  return file.ends_with("/pdb.py") || file.ends_with("/bdb.py");
}

// logging, warnings, typing and other libraries inspect frames internally. That is allowed if the submission's
// innermost frame called a library function that does not return them.
bool isRequestedByLibrary() {
  bool isAllowed = false;
  for (const auto [frame, code] : StackFrames()) {
    if (!isTrustedFile(code->co_filename)) break;
    if (getUtf8(code->co_filename) == "<test>") return true;
    isAllowed = !returnsFrames(*code);
  }
  return isAllowed;
}

void requireLibraryCaller(std::string_view operation) {
  if (!isRequestedByLibrary()) denyOperation(operation);
}

void checkFilename(PyObject* filename) {
  if (isTrustedFile(filename)) requireLibraryCaller("compiling under a library's filename");
}

// Files

std::optional<std::string> resolvePath(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path.c_str(), resolved.data()) ? std::optional<std::string>(resolved.data()) : std::nullopt;
}

bool isWritable(const std::string& resolvedPath) { return isInAnyDirectory(resolvedPath + "/", kWritableDirectories); }

std::string getPath(PyObject* path, PyObject* directoryDescriptor) {
  const auto getDescriptorPath = [](PyObject* number) {
    return "/proc/self/fd/" + std::to_string(PyLong_AsLong(number));
  };
  if (PyLong_Check(path)) return getDescriptorPath(path);
  PyObject* encoded = nullptr;
  if (!PyUnicode_FSConverter(path, static_cast<void*>(&encoded))) throw PythonError{};
  std::string text(getBytes(Ref::steal(encoded)));
  if (text.starts_with('/')) return text;
  const bool isRelativeToDescriptor =
      directoryDescriptor && PyLong_Check(directoryDescriptor) && PyLong_AsLong(directoryDescriptor) >= 0;
  return (isRelativeToDescriptor ? getDescriptorPath(directoryDescriptor) : ".") + "/" + text;
}

// A path that does not exist yet is checked by its nearest existing ancestor directory.
void checkPathWrite(PyObject* path, PyObject* directoryDescriptor = nullptr) {
  const std::string fullPath = getPath(path, directoryDescriptor);
  // The system call fails with ENAMETOOLONG, which is the more precise error.
  if (fullPath.size() >= PATH_MAX) return;
  std::string nearest = fullPath;
  std::optional<std::string> location;
  while (!nearest.empty() && !(location = resolvePath(nearest))) nearest.resize(nearest.rfind('/'));
  if (!location || !isWritable(*location)) denyOperation("changing a file outside the working directory and /tmp");
}

void checkOpen(Args args) {
  const bool isWrite = (PyLong_AsLong(args[2]) & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) != 0;
  if (!isWrite || PyLong_Check(args[0])) return;
  if (!isAnyOf(getPath(args[0], nullptr), {"/dev/null", "/dev/stdout", "/dev/stderr"})) checkPathWrite(args[0]);
}

void checkFileEvent(std::string_view event, Args args) {
  if (isAnyOf(event, {"os.mkdir", "os.remove", "os.rmdir", "os.chmod", "os.chown", "os.utime"})) {
    checkPathWrite(args.front(), args.back());
  } else if (event == "os.rename" || event == "os.link") {
    checkPathWrite(args[0], args[2]);
    checkPathWrite(args[1], args[3]);
  } else if (event == "os.symlink") {
    // Writing through a dangling link would create its target.
    const std::string target = getPath(args[0], nullptr);
    if (target.contains("..")) denyOperation("a link through '..'");
    checkPathWrite(args[0]);
    checkPathWrite(args[1], args[2]);
  } else if (event == "os.truncate" || event == "sqlite3.connect") {
    if (!PyLong_Check(args[0])) checkPathWrite(args[0]);
  }
}

// Modules

bool isImportedByPackage() {
  std::string_view file;
  for (const auto [frame, code] : StackFrames()) {
    file = getUtf8(code->co_filename);
    if (!isImportlibFile(file) && !(file.starts_with(kSitePackagesDirectory) && isRuntimeFile(file))) break;
  }
  return file.starts_with(kSitePackagesDirectory);
}

void checkImport(std::string_view module) {
  const std::string_view package = module.substr(0, module.find('.'));
  // Packages import these optionally, and handle ModuleNotFoundError.
  if (isAnyOf(package, {"js", "pyodide", "pyodide_js"}) && isImportedByPackage()) {
    throwPythonError(PyExc_ModuleNotFoundError, "No module named '" + std::string(package) + "'");
  }
  if (isAnyOf(package, {"js", "pyodide", "pyodide_js", "_pyodide", "_pyodide_core", "pyfence", "_pyfence", "ctypes",
                        "_ctypes", "_remote_debugging"})) {
    denyOperation("importing " + std::string(package));
  }
}

PyCFunction createBuiltin = nullptr;

// `_imp.create_builtin` raises no audit event, and is all that importlib needs to create a C module.
PyObject* createBuiltinChecked(PyObject* self, PyObject* spec) {
  return translateExceptions([&] {
    const Ref name = getAttribute(spec, "name");
    checkImport(getUtf8(name));
    if (startsWithAny(getUtf8(name), {"_test", "_xxtest"})) denyOperation("importing " + std::string(getUtf8(name)));
    // Uses a new spec, because `spec.name` could return another name on a second read.
    const Ref trustedSpec = stealOrThrow(PyModule_New("spec"));
    checkStatus(PyObject_SetAttrString(trustedSpec, "name", name));
    return stealOrThrow(createBuiltin(self, trustedSpec));
  });
}

void checkEvent(std::string_view event, Args args) {
  if (event == "builtins.id") return;
  if (event == "object.__getattr__") {
    if (getUtf8(args[1]).ends_with("_frame")) requireLibraryCaller("reading " + std::string(getUtf8(args[1])));
  } else if (event == "object.__setattr__") {
    if (PyFunction_Check(args[0]) && getUtf8(args[1]) == "__code__" &&
        isTrustedFile(reinterpret_cast<PyCodeObject*>(PyFunction_GetCode(args[0]))->co_filename)) {
      requireLibraryCaller("replacing the code of a library's function");
    }
  } else if (isAnyOf(event, {"sys._getframe", "sys._current_frames", "sys._current_exceptions", "sys.settrace",
                             "sys.setprofile", "sys.addaudithook", "sys.monitoring.register_callback", "gc.get_objects",
                             "gc.get_referrers", "gc.get_referents"})) {
    requireLibraryCaller(event);
  } else if (event == "compile" || event == "code.__new__") {
    checkFilename(args[1]);
  } else if (event == "import") {
    checkImport(getUtf8(args[0]));
    if (args[1] != Py_None && !resolvePath(getPath(args[1], nullptr)).value_or("").starts_with(kLibraryDirectory)) {
      denyOperation("loading a compiled extension");
    }
  } else if (event == "open") {
    checkOpen(args);
  } else if (event != "socket.gethostname" &&
             startsWithAny(event,
                           {"socket.", "ctypes.", "subprocess.", "_posixsubprocess.", "webbrowser.", "os.system",
                            "os.exec", "os.fork", "os.spawn", "os.posix_spawn", "os.kill", "signal.pthread_kill"})) {
    denyOperation(event);
  } else {
    checkFileEvent(event, args);
  }
}

int onAuditEvent(const char* event, PyObject* args, void* /*data*/) {
  return translateToStatus([&] { checkEvent(event, getItems(args)); });
}

Ref installAuditHook(Args /*args*/) {
  if (createBuiltin) return getNone();
  // Every instance of the module `_imp` shares this method table.
  PyMethodDef* definition = reinterpret_cast<PyCFunctionObject*>(importAttribute("_imp", "create_builtin").get())->m_ml;
  checkStatus(PySys_AddAuditHook(onAuditEvent, nullptr));
  createBuiltin = std::exchange(definition->ml_meth, createBuiltinChecked);
  return getNone();
}

}  // namespace

PyMethodDef kAuditMethods[] = {
    defineMethod<installAuditHook>("install_audit_hook"),
    {},
};

}  // namespace pyfence::runtime
