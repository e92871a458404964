// Native replacements for the functions that the worker provides.
#include "runtime/cpython/host_imports.h"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <thread>

extern "C" {
double pyfence_now() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}
double pyfence_coarse_now() { return pyfence_now(); }
void pyfence_sleep(double ms) { std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(ms)); }
// Displays go to stdout too.
void pyfence_write(int descriptor, const void* bytes, std::size_t length) {
  if (write(descriptor == 2 ? 2 : 1, bytes, length) < 0) std::abort();
}
void pyfence_flush_output_if_due() {}
void pyfence_send_heartbeat(int /*canInterrupt*/) {}
void pyfence_start_clock() {}
void pyfence_reset_files() {}
int pyfence_has_open_files() { return 0; }
void pyfence_store_time_zone(const char* /*name*/, std::size_t /*length*/) {}
int pyfence_can_suspend() { return 0; }
// There is no page, and no function table.
void pyfence_take_request(char* /*destination*/) { std::abort(); }
void pyfence_suspend(double /*ms*/) { std::abort(); }
void pyfence_yield_to_host(double /*ms*/) { std::abort(); }
void pyfence_call_host(const char* /*bytes*/, std::size_t /*length*/) { std::abort(); }
void pyfence_send_partial_reply(const char* /*bytes*/, std::size_t /*length*/) { std::abort(); }
std::size_t pyfence_next_message() { return 0; }
void pyfence_swap_functions(void (* /*first*/)(PyObject*), void (* /*second*/)(PyObject*)) { std::abort(); }
}
