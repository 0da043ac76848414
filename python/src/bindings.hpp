#pragma once

#include "arrays.hpp"

namespace batchmm::python {

void bind_products(nb::module_& module);
void bind_plans(nb::module_& module);

}  // namespace batchmm::python
