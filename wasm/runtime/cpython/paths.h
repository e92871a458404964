// The layout of Pyodide's file system. js/worker/pyodide/paths.ts has the worker's side.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace pyfence::runtime {

inline constexpr std::string_view kLibraryDirectory = "/lib/";
inline constexpr std::string_view kSitePackagesDirectory = "/lib/python3.14/site-packages/";

// They hold the standard library, packages and their data files. Guarded code cannot write to them.
inline constexpr auto kInstallDirectories =
    std::to_array<std::string_view>({kLibraryDirectory, "/usr/", "/share/", "/etc/"});
// The working directory and the temporary directory.
inline constexpr auto kWritableDirectories = std::to_array<std::string_view>({"/home/pyodide/", "/tmp/"});

inline bool isInAnyDirectory(std::string_view path, std::span<const std::string_view> directories) {
  return std::ranges::any_of(directories, [&](std::string_view directory) { return path.starts_with(directory); });
}

// The functions below take the `co_filename` of a frame's code.

// The standard library or an installed package.
inline bool isLibraryFile(std::string_view filename) {
  return filename.starts_with(kLibraryDirectory) || filename.starts_with("<frozen ");
}

// Also accepts code that a library generated, such as the `__init__` of a dataclass.
inline bool isLibraryOrGeneratedFile(std::string_view filename) {
  return isLibraryFile(filename) || filename == "<string>";
}

inline bool isImportlibFile(std::string_view filename) {
  return filename.starts_with("<frozen importlib") || filename.starts_with("/lib/python314.zip/importlib/");
}

// The package pyfence, in a worker or in a host application's own Pyodide.
inline bool isRuntimeFile(std::string_view filename) { return filename.contains("/site-packages/pyfence/"); }

// Whether a file of the package pyfence runs the guest's callbacks, as the event loop and the display hook do.
inline bool runsGuestCallbacks(std::string_view runtimeFilename) {
  return runtimeFilename.ends_with("/_platform/event_loop.py") || runtimeFilename.ends_with("/_platform/display.py");
}

}  // namespace pyfence::runtime
