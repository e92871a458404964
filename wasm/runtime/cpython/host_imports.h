// The functions that the worker provides (js/worker/pyodide/host-imports.ts).
#pragma once

#include <Python.h>

#include <cstddef>

extern "C" {
// Milliseconds on a monotonic clock.
double pyfence_now();
// As pyfence_now, but faster and up to a millisecond behind.
double pyfence_coarse_now();
void pyfence_sleep(double ms);
// Sends the buffered output if its flush interval has passed.
void pyfence_flush_output_if_due();
// Descriptor 3 receives displays, as one line of JSON each.
void pyfence_write(int descriptor, const void* bytes, std::size_t length);
void pyfence_take_request(char* destination);
void pyfence_reply(const char* bytes, std::size_t length);
// Whether the current stack can be suspended (JSPI). It cannot in a callback of a compiled library.
int pyfence_can_suspend();
// Returns when a message from the page arrives, or after `ms`.
void pyfence_suspend(double ms);
// Replaces a reply. The host waits as in pyfence_suspend after the request has returned, and then sends an empty
// request.
void pyfence_yield_to_host(double ms);
void pyfence_call_host(const char* bytes, std::size_t length);
// Returns the length of the page's next message, which pyfence_take_request then copies, or 0 if there is none.
std::size_t pyfence_next_message();
// Tells the page that the interpreter is polling. With `canInterrupt`, it would also receive a Stop.
void pyfence_send_heartbeat(int canInterrupt);
// Called when the source is compiled and its timeout starts.
void pyfence_start_clock();
void pyfence_send_partial_reply(const char* bytes, std::size_t length);
// Returns the files and the working directory to their captured state. Open descriptors stay valid.
void pyfence_reset_files();
// Whether a descriptor other than the standard streams is open.
int pyfence_has_open_files();
// Keeps the name of the local time zone outside the memory that a restore overwrites.
void pyfence_store_time_zone(const char* name, std::size_t length);
// Each `index` is that of a file in js/protocol/deferred-files.ts.
int pyfence_has_file(int index);
int pyfence_can_wait_for_file();
// Returns when the file has arrived or failed, or at a Stop. No clock but the wall clock advances meanwhile.
void pyfence_wait_for_file(int index);
// Returns the length of the reason why the file is missing, which pyfence_take_request then copies.
std::size_t pyfence_prepare_file_error(int index);
// Writes the tables of the CJK codecs to their addresses in the static data.
void pyfence_copy_cjk_tables();
// Exchanges two entries of the function table.
void pyfence_swap_functions(void (*first)(PyObject*), void (*second)(PyObject*));
}
