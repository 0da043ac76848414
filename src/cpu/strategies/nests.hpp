// One function for each Nest. Each runs a whole job.
#pragma once

#include "cpu/strategies/job.hpp"

namespace batchmm::cpu {

void run_epilogue(const Job& job);
void run_outer(const Job& job);
void run_merged(const Job& job);
void run_batch_lanes(const Job& job);
void run_across_batch(const Job& job);
void run_blocks(const Job& job);
void run_spans(const Job& job);
void run_span_lanes(const Job& job);
/// Needs no kernels and no scratch, and so no Job.
void run_integers(const Plan& plan, const Addresses& data);

}  // namespace batchmm::cpu
