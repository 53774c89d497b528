// A rival to the most probable fit, for when the rows are few for the knobs.
//
// A smooth part needs a long lengthscale and a vast variance. The marginal likelihood charges for
// that variance once per knob, and until there are about ten rows for each it prefers rough parts
// that predict far worse. Leave-one-out errors carry no such charge (Sundararajan and Keerthi
// 2001), so here they choose the one variance and the one lengthscale that all knobs share.
#pragma once

#include "surrogate/additive/fit/likelihood.hpp"

namespace quadrabo {

// How well each row is predicted by all the others.
struct LeftOut {
  // -log p, summed over the rows, once all variances are multiplied by `scale`, which is the
  // factor that suits best. Infinite if K could not be factorised.
  double score = HUGE_VAL, scale = 1;
  double squared_error = HUGE_VAL;  // the mean, in the model's units
};
LeftOut leave_one_out(const Likelihood& likelihood);

struct Judged {
  Likelihood likelihood;
  LeftOut left_out = leave_one_out(likelihood);
};

// `last` if that is smooth, and otherwise a first guess. Nothing if the options rule it out, or if
// there are rows enough for the likelihood.
std::optional<Judged> smooth_start(const Sample& sample, const AdditiveOptions& options,
                                   const Hyper& last);

// Searches for the shared variance and lengthscale, and then fits the rest as usual.
Fit fit_smooth(const Sample& sample, const AdditiveOptions& options, Judged start, Size iterations);

}  // namespace quadrabo
