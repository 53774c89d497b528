// Checks of input at the library's boundary.
#pragma once

#include <sstream>
#include <stdexcept>

#include "quadrabo/group.hpp"

namespace quadrabo {

template <class... Parts>
[[noreturn, gnu::cold]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

void check_points(Rows points, Size dim);
void check_data(Rows points, View values, Size dim);
void check_sds(View sds, Size count);  // which may also be empty
void check_output(Span output, Size size);
void check_knobs(const Indices& knobs, Size dim);
void check_kernel(const Group& group);

}  // namespace quadrabo
