#include "cuda/run/execute.hpp"

#include "cuda/run/blas.hpp"

namespace batchmm::cuda {
namespace {

void multiply(Queue& queue, const Plan& plan, Addresses data, bool c_is_addend) {
  const Canonical& product = plan.product;
  if (product.swapped) std::swap(data[kA], data[kB]);
  if (plan.blas) return run_blas(queue, *plan.blas, plan.tf32, data, c_is_addend);
  if (plan.tiling.splits == 1) return queue.launch(product, plan.tiling, data);
  char* sums = queue.borrow(plan.workspace_bytes(), "the sums of a split K");
  queue.launch(to_sums(product), plan.tiling, {data[kA], data[kB], sums});
  data[kA] = sums;
  queue.launch(finishing(product, plan.tiling.splits, plan.gpu), data);
}

template <class Body>
void with_event(const Body& body) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "make an event");
  then_undo([&] { body(event); }, [&] { return cudaEventDestroy(event); }, "destroy an event");
}

template <class Work>
double seconds_for(cudaStream_t stream, const Work& work) {
  float milliseconds = 0;
  with_event([&](cudaEvent_t start) {
    with_event([&](cudaEvent_t end) {
      check(cudaEventRecord(start, stream), "start the clock");
      work();
      check(cudaEventRecord(end, stream), "stop the clock");
      check(cudaEventSynchronize(end), "finish the product");
      check(cudaEventElapsedTime(&milliseconds, start, end), "read the clock");
    });
  });
  return milliseconds / 1e3;
}

}  // namespace

Gpu gpu_to_plan_for(int device) {
  try {
    return Device::numbered(device).gpu();
  } catch (const Error& error) {
    // A GPU that the caller named must be there.
    if (error.code() != ErrorCode::unsupported || device != -1) throw;
    return kH100;
  }
}

void execute(const Problem& problem, const Plan& plan, const Addresses& data, void* stream) {
  Queue::with(plan.gpu, stream, [&](Queue& queue) {
    problem.check(data);
    if (problem.footprint[kC].empty()) return;
    queue.require_reachable(problem, data);
    Addresses safe = data;
    for (const Operand input : {kA, kB, kAddend, kBias}) {
      if (problem.output_overlaps(input, data))
        safe[input] = queue.copy_of(data[input], problem.footprint[input], kOperandNames[input]);
    }
    multiply(queue, plan, safe, problem.arithmetic.has_addend && problem.addend_is_output(safe));
  });
}

double execute_from_host(const Problem& problem, const Plan& plan, const Addresses& data,
                         void* stream, int timed_runs) {
  double seconds = 0;
  Queue::with(plan.gpu, stream, [&](Queue& queue) {
    problem.check(data);
    const Footprint& c = problem.footprint[kC];
    if (c.empty()) return;
    Addresses copies{};
    copies[kC] = queue.borrow(c.end - c.begin, "C") - c.begin;
    for (const Operand input : {kA, kB, kAddend, kBias}) {
      if (!problem.footprint[input].empty())
        copies[input] = queue.copy_of(data[input], problem.footprint[input], kOperandNames[input]);
    }
    const auto run = [&] {
      Queue::with(plan.gpu, stream, [&](Queue& own) { multiply(own, plan, copies, false); });
    };
    run();
    if (timed_runs > 0) {
      seconds = seconds_for(queue.stream(),
                            [&] {
                              for (int i = 0; i < timed_runs; ++i) run();
                            }) /
                timed_runs;
    }
    check(cudaMemcpyAsync(data[kC] + c.begin, copies[kC] + c.begin, c.end - c.begin,
                          cudaMemcpyDefault, queue.stream()),
          "copy C to the host");
    check(cudaStreamSynchronize(queue.stream()), "finish the product");
  });
  return seconds;
}

}  // namespace batchmm::cuda
