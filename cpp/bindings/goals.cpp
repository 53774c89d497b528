// Formulas of readings, and fronts.
#include "acquisition/hypervolume.hpp"
#include "convert.hpp"
#include "surrogate/formula.hpp"

namespace quadrabo::bindings {
namespace {

// `function` maps readings (n, width) to values (n).
Formula python_formula(Size width, py::function function) {
  // The core copies a formula without the GIL, which a shared pointer does not need.
  return {width, [kept = std::make_shared<py::function>(function)](Rows readings, Span values) {
            const py::gil_scoped_acquire acquire;
            const Array found = (*kept)(Array({readings.count, readings.width}, readings.data));
            if (view(found).size() != values.size()) throw py::value_error("wrong length");
            std::ranges::copy(view(found), values.begin());
          }};
}

}  // namespace

void bind_goals(py::module_& module) {
  py::class_<Formula>(module, "Formula")
      .def(py::init<Vector, Vector>())
      .def("evaluate", [](const Formula& self, const Array& readings) {
        Array values = empty(rows(readings).count);
        self.evaluate(rows(readings), span(values));
        return values;
      });
  module.def("python_formula", python_formula);
  module.def("nondominated", [](const Array& values) {
    return released(1, [table = rows(values)] { return nondominated(table); });
  });
  module.def("hypervolume", [](const Array& values, const Vector& reference) {
    return released(
        1, [&, table = rows(values)] { return OpenRegion(table, reference).hypervolume(); });
  });
}

}  // namespace quadrabo::bindings
