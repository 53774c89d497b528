// The assessment of a recommended point.
#include "policy/answer.hpp"

#include "convert.hpp"

namespace quadrabo::bindings {

void bind_answer(py::module_& module) {
  py::class_<Estimate>(module, "Estimate")
      .def_readonly("mean", &Estimate::mean)
      .def_readonly("sd", &Estimate::sd);
  py::class_<Answer>(module, "Answer")
      .def(py::init([](const Models& models, const Array& point, const Array& start,
                       const Domain& domain, const Vector& weights, double time,
                       const Array& points, const Array& values, int threads) {
        const Question question{view(point), view(start),  domain,      weights,
                                time,        rows(points), rows(values)};
        return released(threads, [&] { return assess(models, question); });
      }))
      .def_readonly("gains", &Answer::gains)
      .def_readonly("chances", &Answer::chances)
      .def_readonly("tolerances", &Answer::tolerances)
      .def_readonly("pressed", &Answer::pressed)
      .def_readonly("skill", &Answer::skill)
      .def_readonly("remote", &Answer::remote)
      .def_readonly("drift", &Answer::drift);
}

}  // namespace quadrabo::bindings
