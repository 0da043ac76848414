#include "ascend/run/estimate.hpp"

#include "ascend/kernel_params.hpp"
#include "ascend/model/costs.hpp"
#include "ascend/usage.hpp"

namespace batchmm::ascend {
namespace {

using model::Costs;
using model::Rows;

// In the effort of one call: looking up a row and a line of L2, and starting a core.
constexpr double kRowEffort = 0.2;
constexpr double kLineEffort = 0.1;
constexpr double kCoreEffort = 1000;

double real(std::int64_t value) { return static_cast<double>(value); }

// What one job asks of each pipe, in cycles.
struct JobCost {
  double fetch = 0, first_fetch = 0, mac = 0, write = 0, last_write = 0, calls = 0, rows = 0,
         bytes = 0;
  double period = 0;  // From one job to the next, once the pipeline is full.
};

class CubeEstimate {
 public:
  explicit CubeEstimate(const Plan& plan)
      : plan_(plan), op_(plan.operation), p_(cube_params(plan)) {}

  [[nodiscard]] Estimate result() const {
    const std::int64_t k = p_.k_per_core > 0 ? p_.k_per_core : op_.k;
    JobCost full;
    JobCost last;
    double jobs = 0;
    double full_jobs = 0;  // On the busiest core.
    if (plan_.has_tiles()) {
      const std::int64_t m = std::min(op_.m, p_.a.tile_lines);
      const std::int64_t n = std::min(op_.n, p_.b.tile_lines);
      const double patch =
          real(ceil_div(std::min(op_.m, p_.share_m), m) * ceil_div(std::min(op_.n, p_.share_n), n));
      full = cost(1, m, n, k);
      last = cost(1, std::min(m, padded(ceil_div(m, p_.tail_split_m))),
                  std::min(n, padded(ceil_div(n, p_.tail_split_n))), k);
      jobs = real(p_.tiles.tiles() * (p_.k_per_core > 0 ? p_.tiles.tail_pieces : 1)) * patch;
      full_jobs = real(p_.tiles.rounds()) * patch - 1;
    } else {
      const std::int64_t rounds = p_.groups.rounds();
      const std::int64_t busiest =
          (rounds - 1) * p_.groups.group + p_.groups.at(rounds - 1, 0).size();
      last = full = cost(std::min(p_.batch_l1, busiest), op_.m, op_.n, k);
      jobs = real(ceil_div(op_.batches, p_.batch_l1));
      full_jobs = std::max(0.0, real(busiest) / real(p_.batch_l1) - 1);
    }

    const double clock = real(plan_.chip.clock_mhz);
    const double cores = real(plan_.tiling.cores);
    const double bus = Roofline(plan_).memory_us * clock;
    // All cores ask for their first stage at once, and nothing is in L2 yet.
    const double first_bytes =
        std::min(cores * full.bytes * full.first_fetch / full.fetch / bus_rate(), bus);
    const double lead =
        std::max(full.first_fetch, first_bytes) + costs_.l2_latency + costs_.memory_latency;
    const double on_core =
        lead - std::min(full.first_fetch, full.period) + resident_fetch() +
        full_jobs * full.period +
        std::max({last.fetch, last.mac + full.first_fetch, last.period - last.last_write});
    const double after_last_load = last.mac * full.first_fetch / full.fetch;
    const double cycles = costs_.launch + costs_.kernel_set_up +
                          std::max(on_core, bus + costs_.l2_latency + after_last_load) +
                          last.last_write + costs_.write_latency + reduction();
    return {cycles / clock, jobs * (full.calls + full.rows * kRowEffort +
                                    full.bytes / model::kLineBytes * kLineEffort) +
                                cores * kCoreEffort};
  }

 private:
  [[nodiscard]] double bus_rate() const {
    return real(plan_.chip.cube_cores * plan_.chip.memory_bytes_per_cycle);
  }

  // One stage of one operand.
  [[nodiscard]] double fetch(const OperandParams& operand, std::int64_t batches, std::int64_t lines,
                             std::int64_t depth, JobCost& cost, double times) const {
    const std::int64_t size = op_.element_bytes;
    const std::int64_t matrices = operand.group_stride != 0 ? batches : 1;
    const std::int64_t rows = (operand.along_k ? lines : depth) * matrices;
    const std::int64_t columns = operand.along_k ? depth : lines;
    const std::int64_t step = operand.along_k ? p_.k_l1 | p_.k_per_core : operand.tile_lines;
    Rows runs{real(rows), columns * size, (operand.row_stride | step) * size};
    if (operand.nz) runs = {real(ceil_div(columns * size, kBlockBytes)), rows * kBlockBytes, 0};
    if (!operand.nz && columns == operand.row_stride) runs = {1, rows * columns * size, 0};
    cost.rows += times * runs.count;
    cost.bytes += times * runs.total_bytes();
    return costs_.read(runs, operand.nz ? 0 : real(rows), real(plan_.chip.l2_bytes_per_cycle));
  }

  [[nodiscard]] double resident_fetch() const {
    JobCost unused;
    const OperandParams& kept = p_.a.l1.stride_bytes == 0 ? p_.a : p_.b;
    return kept.l1.stride_bytes == 0 ? fetch(kept, 1, kept.lines, op_.k, unused, 1) : 0;
  }

  [[nodiscard]] double write(std::int64_t rows, std::int64_t n) const {
    const std::int64_t size = p_.k_per_core > 0 ? kSumBytes : op_.output_element_bytes;
    const std::int64_t stride =
        p_.k_per_core > 0 ? round_up(n, p_.partial_row) : op_.n | (n < op_.n ? n : 0);
    const Rows written{real(rows), n * size, stride * size};
    if (p_.route == Route::to_memory) return costs_.fixpipe_to_gm(written);
    const double drain =
        Costs::drain(written, Costs::kFixpipeToUbRate) / (p_.route == Route::to_both_ubs ? 2 : 1);
    const double store = Costs::ub_store(written) / 2;
    return p_.ub_buffers > 1 ? std::max(drain, store) : store + drain / 2 + costs_.write_latency;
  }

  [[nodiscard]] JobCost cost(std::int64_t batches, std::int64_t m, std::int64_t n,
                             std::int64_t k) const {
    JobCost cost;
    const std::int64_t depth = std::min(k, p_.k_l1);
    const double stages = real(ceil_div(k, p_.k_l1));
    for (const auto& [operand, lines] : {std::pair(&p_.a, m), {&p_.b, n}}) {
      if (operand->l1.stride_bytes != 0)
        cost.first_fetch += fetch(*operand, batches, lines, depth, cost, real(k) / real(depth));
    }
    cost.fetch = cost.first_fetch * real(k) / real(depth);

    const bool merged = plan_.is_merged();
    const std::int64_t block_m =
        merged ? batches * p_.a.merged_lines : std::min(m, p_.a.block_lines);
    const std::int64_t block_n =
        merged ? batches * p_.b.merged_lines : std::min(n, p_.b.block_lines);
    const double blocks = merged ? 1
                                 : real(batches) * real(padded(m) * padded(n)) /
                                       real(padded(block_m) * padded(block_n));
    const double k_steps = real(ceil_div(k, p_.base_k));
    const double steps = (merged ? 1 : blocks / real(std::min(p_.batch_l0, batches))) * k_steps;
    const bool needs_barrier = (block_m / kCube) * (block_n / kCube) < kSelfOrderingFractals;
    cost.mac =
        blocks * (Costs::mmad(block_m, block_n, k, op_.element_bytes, p_.hf32) +
                  (k_steps - 1) * (Costs::kMmadGap + (needs_barrier ? Costs::kMmadLatency : 0)));
    const double loads = blocks *
                         real((padded(block_m) + padded(block_n)) * padded(k) * op_.element_bytes) /
                         Costs::kL0LoadRate;
    const double l0_round_trip =
        Costs::kL0LoadLatency + Costs::kMmadLatency + 2 * Costs::kFlagLatency;
    cost.mac =
        std::max({cost.mac, loads, (cost.mac + loads + steps * l0_round_trip) / p_.l0_buffers});

    const double writes = merged ? 1 : blocks / real(std::min(p_.batch_out, batches));
    cost.last_write = write(std::min(p_.batch_out, batches) * std::min(m, p_.a.block_lines),
                            std::min(n, p_.b.block_lines));
    cost.write = writes * cost.last_write * real(std::max<std::int64_t>(k / p_.sum_length, 1));
    cost.rows += real(batches * m);
    cost.calls = 7 * stages + 6 * steps + blocks * k_steps + 5 * writes;

    const double through_l1 = (cost.fetch + stages * costs_.l2_latency + cost.mac) / p_.l1_buffers;
    const double hidden = p_.unit_flag ? std::min(cost.write, 2 * cost.mac / k_steps)
                                       : -writes * costs_.write_latency;
    const double through_l0c = (cost.mac + cost.write - hidden) / p_.l0c_buffers;
    cost.period = std::max(
        {cost.fetch, cost.mac, cost.write, cost.calls * costs_.issue, through_l1, through_l0c});
    return cost;
  }

  // stream_k's barrier, and one vector core's share of the slices.
  [[nodiscard]] double reduction() const {
    if (p_.k_per_core == 0) return 0;
    const double slices = real(p_.tiles.tail_pieces);
    const double bytes = real(p_.a.tile_lines * p_.b.tile_lines * kSumBytes);
    return 2 * Costs::kCrossCoreLatency + costs_.l2_latency + costs_.write_latency +
           std::max(slices * Costs::kShortestTransfer,
                    bytes / real(plan_.chip.l2_bytes_per_cycle)) +
           slices * Costs::kVectorLatency + bytes / slices / 2 / Costs::kUbStoreRate;
  }

  const Plan& plan_;
  const Operation& op_;
  const CubeParams p_;
  const Costs costs_;
};

}  // namespace

Estimate estimate(const Plan& plan) {
  const Operation& op = plan.operation;
  // The steps around the operator, like the vector strategies, pass over their tensors once.
  const double pass = real(op.footprint()) / model::kLineBytes * kLineEffort +
                      real(op.batches * op.m) * kRowEffort +
                      real(plan.chip.vector_cores) * kCoreEffort;
  if (!plan.uses_cube()) return {Roofline(plan).memory_us, pass + real(op.batches)};
  Estimate result = CubeEstimate(plan).result();
  if (op.vector_epilogue || op.copies_a() || op.b_form == Form::strided || op.c_form != Form::dense)
    result.effort += pass;
  return result;
}

}  // namespace batchmm::ascend
