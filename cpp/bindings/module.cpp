#include "convert.hpp"

// The build names the module after its instruction set.
PYBIND11_MODULE(QUADRABO_MODULE, module) {
  module.def("version", quadrabo::version);
  module.def("instruction_set", quadrabo::instruction_set);
  module.def("available_threads", quadrabo::available_threads);
  quadrabo::bindings::bind_numerics(module);
  quadrabo::bindings::bind_region(module);
  quadrabo::bindings::bind_goals(module);
  quadrabo::bindings::bind_model(module);
  quadrabo::bindings::bind_strategy(module);
  quadrabo::bindings::bind_answer(module);
}
