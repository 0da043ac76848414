#include "harness.hpp"

#include <chrono>
#include <iostream>
#include <vector>

#include "batchmm/batchmm.hpp"
#include "problem/fail.hpp"

namespace batchmm::test {
namespace {

constexpr int kSkipped = 77;

auto& all_tests() {
  static std::vector<std::pair<std::string, void (*)()>> tests;
  return tests;
}

bool passes(const std::string& name, void (*body)()) {
  const auto start = std::chrono::steady_clock::now();
  try {
    body();
  } catch (const std::exception& error) {
    std::cout << "FAILED " << name << '\n' << error.what() << std::endl;
    return false;
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << "passed " << name << " in " << elapsed.count() << " s" << std::endl;
  return true;
}

}  // namespace

Test::Test(const char* name, void (*body)()) noexcept { all_tests().emplace_back(name, body); }

void require(bool condition, const std::string& what, Place place) {
  if (!condition)
    throw std::runtime_error(concat(place.file_name(), ':', place.line(), ": ", what));
}

void require_success(cudaError_t status, Place place) {
  require(status == cudaSuccess, cudaGetErrorString(status), place);
}

}  // namespace batchmm::test

int main(int argc, char** argv) {
  using namespace batchmm::test;
  int devices = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&devices); status != cudaSuccess) {
    std::cout << "skipped: " << cudaGetErrorString(status) << '\n';
    return kSkipped;
  }
  int ran = 0;
  int failed = 0;
  for (const auto& [name, body] : all_tests()) {
    if (argc > 1 && !name.starts_with(argv[1])) continue;
    ++ran;
    failed += passes(name, body) ? 0 : 1;
  }
  return ran == 0 || failed > 0 ? 1 : 0;
}
