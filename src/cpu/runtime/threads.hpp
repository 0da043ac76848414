#pragma once

#include <omp.h>

#include <optional>

namespace batchmm::cpu {

/// Beyond a quota, threads that spin would use up the time of those that work.
int usable_cpus(std::optional<int> quota);
int default_threads();
/// 0 goes back to following the environment.
void set_default_threads(int threads);

/// How many of the `wanted` threads can be started from here: one inside a parallel region, where
/// the cores are taken, and in a forked child, where libgomp would hang.
int team_size(int wanted);

/// Calls `work(part)` for each part, on as many threads, or as many as OpenMP grants.
template <class Work>
void run_parts(int parts, const Work& work) {
  if (parts == 1) return work(0);
#pragma omp parallel num_threads(parts)
  for (int part = omp_get_thread_num(); part < parts; part += omp_get_num_threads()) work(part);
}

}  // namespace batchmm::cpu
