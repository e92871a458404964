// Reading a notebook or an exercise must succeed, or throw std::invalid_argument with a message.
#include "exercise/documents.h"

#include <cstdlib>
#include <stdexcept>

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  for (const auto read : {pyfence::exercise::loadTests, pyfence::exercise::validateExercise}) {
    try {
      read({data, size});
    } catch (const std::invalid_argument& error) {
      if (*error.what() == '\0') std::abort();
    }
  }
  return 0;
}
