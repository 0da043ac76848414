#include "cpu/runtime/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "batchmm/options.hpp"
#include "cpu/runtime/host.hpp"

namespace batchmm::cpu {
namespace {

std::atomic<int> chosen_threads = 0;
bool in_forked_child = false;

// At load time, since the parent's threads may have been started by another user of OpenMP.
[[gnu::constructor]] void watch_for_fork() {
  pthread_atfork(nullptr, nullptr, [] { in_forked_child = true; });
}

}  // namespace

int usable_cpus(std::optional<int> quota) {
  const char* stated = std::getenv("OMP_NUM_THREADS");
  if (stated != nullptr && *stated != '\0') return kMaxThreads;
  return std::min({omp_get_num_procs(), quota.value_or(kMaxThreads), kMaxThreads});
}

int default_threads() {
  static const int kUsableCpus = usable_cpus(cgroup_cpu_quota());
  const int chosen = chosen_threads.load(std::memory_order_relaxed);
  return chosen > 0 ? chosen : std::min(omp_get_max_threads(), kUsableCpus);
}

void set_default_threads(int threads) { chosen_threads.store(threads, std::memory_order_relaxed); }

int team_size(int wanted) {
  return wanted == 1 || in_forked_child || omp_in_parallel() != 0 ? 1 : wanted;
}

}  // namespace batchmm::cpu
