// The assessment of a recommended point.
#include "answer/answer.hpp"

#include "convert.hpp"

namespace quadrabo::bindings {

void bind_answer(py::module_& module) {
  py::class_<Estimate>(module, "Estimate")
      .def_readonly("mean", &Estimate::mean)
      .def_readonly("sd", &Estimate::sd);
  py::class_<Answer>(module, "Answer")
      .def(py::init([](Models& models, const Array& point, const Array& start, const Domain& domain,
                       const Vector& weights, double time, const Array& points, const Array& values,
                       int threads) {
        const Query query{view(point), view(start), domain, weights, rows(points), rows(values)};
        models.set_time(time);
        return released(threads, [&] { return assess(models, query); });
      }))
      .def_readonly("gains", &Answer::gains)
      .def_readonly("chances", &Answer::chances)
      .def_readonly("tolerances", &Answer::tolerances)
      .def_readonly("alternatives", &Answer::alternatives)
      .def_readonly("pressed", &Answer::pressed)
      .def_readonly("skill", &Answer::skill)
      .def_readonly("failure", &Answer::failure)
      .def_readonly("remote", &Answer::remote)
      .def_readonly("drift", &Answer::drift);
}

}  // namespace quadrabo::bindings
