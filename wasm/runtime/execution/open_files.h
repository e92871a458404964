#pragma once

namespace pyfence::runtime {

// Flushes the streams of `sys`, which the code can have replaced or reconfigured.
void flushStandardStreams();

// Flushes the standard streams, and every live file object that was created since the snapshot. A failure to flush one
// does not affect the others.
void flushOpenFiles();

}  // namespace pyfence::runtime
