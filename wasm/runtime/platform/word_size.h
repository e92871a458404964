// Hides wasm's 32-bit sizes from guest code, which is written for 64-bit CPython.
#pragma once

namespace pyfence::runtime {

// Makes `sys.maxsize` 2**63 - 1 outside libraries, lets such numbers be passed as "no limit", and lets len() measure a
// range of 2**31 items or more. Called once, at the boot.
void emulateDesktopWordSize();

}  // namespace pyfence::runtime
