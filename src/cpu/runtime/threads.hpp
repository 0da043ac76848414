#pragma once

#include <omp.h>

namespace batchmm::cpu {

int default_threads();
/// 0 goes back to following the environment.
void set_default_threads(int threads);

/// How many threads can be started from here for `parts` parts of work: one inside a parallel
/// region, where the cores are taken, and in a forked child, where libgomp would hang.
int team_size(int parts);

/// Calls `work(part, member)` for each part, on `team` threads or as many as OpenMP grants.
template <class Work>
void run_parts(int parts, int team, const Work& work) {
  const auto take_parts = [&](int member, int members) {
    for (int part = member; part < parts; part += members) work(part, member);
  };
  if (team == 1) return take_parts(0, 1);
#pragma omp parallel num_threads(team)
  take_parts(omp_get_thread_num(), omp_get_num_threads());
}

}  // namespace batchmm::cpu
