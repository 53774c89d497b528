#include "base/check.hpp"

#include <algorithm>
#include <cmath>

namespace quadrabo {

void check_points(Rows points, Size dim) {
  if (points.width != dim) refuse("expected points with ", dim, " coordinates, got ", points.width);
  for (Size i = 0; i < points.count * dim; ++i) {
    if (!(std::abs(points.data[i]) <= 1e4)) {
      refuse("coordinate ", i % dim, " of point ", i / dim, " is ", points.data[i],
             "; expected a finite number in or near the unit cube");
    }
  }
}

void check_data(Rows points, View values, Size dim) {
  check_points(points, dim);
  if (values.size() != points.count) {
    refuse("got ", points.count, " points but ", values.size(), " values");
  }
  for (Size i = 0; i < values.size(); ++i) {
    if (!(std::abs(values[i]) <= 1e300)) {
      refuse("value ", i, " is ", values[i], "; expected a finite number up to 1e300 in size");
    }
  }
}

void check_sds(View sds, Size count) {
  if (!sds.empty() && sds.size() != count) refuse("got ", count, " rows but ", sds.size(), " sds");
  for (double sd : sds) {
    if (!(sd >= 0 && sd <= 1e100)) refuse("an sd is ", sd, "; expected 0 to 1e100");
  }
}

void check_output(Span output, Size size) {
  if (output.size() != size) refuse("an output has ", output.size(), " entries; expected ", size);
}

void check_knobs(const Indices& knobs, Size dim) {
  if (knobs.empty()) refuse("a group is empty; each needs at least one knob");
  for (auto knob = knobs.begin(); knob != knobs.end(); ++knob) {
    if (*knob >= dim) refuse("a group names knob ", *knob, "; expected 0 to ", dim - 1);
    if (std::find(knobs.begin(), knob, *knob) != knob) {
      refuse("a group names knob ", *knob, " twice");
    }
  }
}

void check_kernel(const Group& group) {
  if (group.lengthscales.size() != group.knobs.size()) {
    refuse("a group of ", group.knobs.size(), " knobs got ", group.lengthscales.size(),
           " lengthscales");
  }
  for (double lengthscale : group.lengthscales) {
    if (!(lengthscale >= 1e-4 && lengthscale <= 1e6)) {
      refuse("lengthscale is ", lengthscale, "; expected 1e-4 to 1e6, in units of a knob's range");
    }
  }
  if (!(group.variance >= 1e-200 && group.variance <= 1e200)) {
    refuse("variance is ", group.variance, "; expected a positive number, 1e-200 to 1e200");
  }
  if (group.nu != squared_exponential && group.nu != 0.5 && group.nu != 1.5 && group.nu != 2.5) {
    refuse("nu is ", group.nu, "; expected 0.5, 1.5 or 2.5");
  }
}

}  // namespace quadrabo
