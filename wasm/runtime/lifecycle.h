// The transitions of a worker's state. Only the wasm build has them.
#pragma once

namespace pyfence::runtime {

// Brings a new interpreter into the state that the snapshot saves.
void bootWorker();

// Resets everything that a worker must not take over from a snapshot or an image. Call it after each restore of the
// memory, at the base of the stack.
void onRestore();

// Call it after packages or `setup`. Returns false if runs that start from this state could repeat random numbers.
bool prepareCapture(bool isAfterSetup);

// Resets the RequestState.
void beginRequest();
// Continues the request of a run that has yielded to the host.
void resumeRequest();

}  // namespace pyfence::runtime
