// The whole C++ interface. Start with Tuner.
#pragma once

#include "quadrabo/acquisition.hpp"
#include "quadrabo/model.hpp"
#include "quadrabo/posterior.hpp"
#include "quadrabo/quadrature.hpp"
#include "quadrabo/runtime.hpp"
#include "quadrabo/search.hpp"
#include "quadrabo/tuner.hpp"
