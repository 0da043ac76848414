#include <batchmm/batchmm.hpp>
#include <iostream>
#include <vector>

int main() {
  std::vector<float> a(8 * 2 * 3, 1), b(3 * 4, 2), c(8 * 2 * 4);
  batchmm::matmul({a, {8, 2, 3}}, {b, {3, 4}}, {c, {8, 2, 4}});  // B is shared by the batch.
  std::cout << "c[0] = " << c[0] << '\n';
}
