// Between NumPy and the core's arrays, and the conditions under which the core is called.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "base/parallel.hpp"
#include "quadrabo/local_search.hpp"

PYBIND11_MAKE_OPAQUE(quadrabo::Domain)

namespace quadrabo::bindings {

namespace py = pybind11;
using namespace py::literals;
using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

inline View view(const Array& array) {
  if (array.ndim() != 1) throw py::value_error("expected an array of one dimension");
  return {array.data(), static_cast<Size>(array.size())};
}

inline Rows rows(const Array& array) {
  if (array.ndim() != 2) throw py::value_error("expected an array of two dimensions");
  return {array.data(), static_cast<Size>(array.shape(0)), static_cast<Size>(array.shape(1))};
}

inline Span span(Array& array) { return {array.mutable_data(), static_cast<Size>(array.size())}; }
inline Array to_array(View values) { return Array(values.size(), values.data()); }
inline Array to_array(const Vector& values) { return to_array(View(values)); }
inline Array to_array(const Matrix& rows) { return Array({rows.rows(), rows.cols()}, rows.data()); }
inline Array empty(Size count) { return Array(static_cast<py::ssize_t>(count)); }
inline Array empty(Size count, Size width) { return Array({count, width}); }

// Runs `work` without the GIL, on at most `threads` threads, and lets Ctrl-C end it.
template <class Work>
auto released(int threads, const Work& work) {
  try {
    const py::gil_scoped_release release;
#ifdef __MINGW32__
    const NoTraps no_traps;  // Python's threads would round differently from the core's
#endif
    const CallScope scope(threads, [] {
      const py::gil_scoped_acquire acquire;
      return PyErr_CheckSignals() != 0;
    });
    return work();
  } catch (const Interrupted&) {
    throw py::error_already_set();
  }
}

// A term of an acquisition function, and the number of coordinates that it reads.
struct Term {
  Function function;
  Size dim;
};
Function total(const std::vector<Term>& terms, Size dim);
Vector checked_point(const Array& point, Size dim);

void bind_numerics(py::module_& module);
void bind_region(py::module_& module);
void bind_goals(py::module_& module);
void bind_model(py::module_& module);
void bind_strategy(py::module_& module);
void bind_answer(py::module_& module);

}  // namespace quadrabo::bindings
