// The little that these tests need of a framework.
#pragma once

#include <cuda_runtime_api.h>

#include <source_location>
#include <string>

#include "batchmm/error.hpp"

namespace batchmm::test {

/// Defining one adds it to those that main() runs. An argument picks those whose names start so.
struct Test {
  Test(const char* name, void (*body)()) noexcept;
};

using Place = std::source_location;

/// These end the test if they fail.
void require(bool condition, const std::string& what = "", Place place = Place::current());
void require_success(cudaError_t status, Place place = Place::current());

template <class Function>
void require_error(const Function& function, ErrorCode code, const std::string& part,
                   Place place = Place::current()) {
  try {
    function();
  } catch (const Error& error) {
    const std::string message = error.what();
    return require(error.code() == code && message.find(part) != std::string::npos, message, place);
  }
  require(false, "no error", place);
}

}  // namespace batchmm::test
