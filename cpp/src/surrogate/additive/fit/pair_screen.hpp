// Estimating, without a fit, what each pair of knobs would add to a model.
#pragma once

#include "surrogate/additive/fit/likelihood.hpp"

namespace quadrabo {

struct Candidate {
  Size first, second;
  double gain = 0;      // in log likelihood
  double variance = 0;  // at which that is reached
};

// The most promising of the pairs that share no group yet, best first.
std::vector<Candidate> rank_candidates(const Sample& sample, const Likelihood& likelihood);

}  // namespace quadrabo
