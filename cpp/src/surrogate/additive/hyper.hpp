// The hyperparameters, which of them are free, and their prior.
#pragma once

#include "quadrabo/model.hpp"
#include "surrogate/additive/covariance.hpp"
#include "surrogate/observation/data.hpp"
#include "surrogate/observation/warp.hpp"

namespace quadrabo {

// The public options, whose members are fixed, and those that only the library sets.
struct AdditiveOptions : ModelOptions {
  std::shared_ptr<const Geometry> geometry;  // if null, that of plain knobs and `choices`
  bool smooth = true;  // whether a fit may take the groups for polynomials of low degree
};

// In the model's units. The kernel's first groups are those of AdditiveOptions, and found pairs
// follow.
struct Hyper {
  Kernel kernel;
  double noise_variance = 0;
  Warp warp;
  bool smooth = false;  // fit/smooth.hpp sets the knobs' own groups, and other fits leave them
};

inline constexpr double highest_knee = 1e4;  // as good as no warp

// Hyperparameters of one family are drawn toward their common mean.
enum class Family {
  knob_variance,
  knob_lengthscale,
  joint_variance,
  joint_lengthscale,
  remainder_variance,
  remainder_lengthscale,
  trend,
  noise,
  knee,
};

struct Parameter {
  Family family;
  Size part = 0, axis = 0;
  double least = 0;   // a limit of its own, beside the family's
  bool tied = false;  // it stands for its whole family, whose members are then equal

  bool is_lengthscale() const;
  bool is_part_variance() const;
  double log_in(const Hyper& hyper) const;  // if tied, the mean over its family
  void set_log(Hyper& hyper, double log_value) const;
  double clamp_log(double log_value) const;  // to its limits
};

// The negative log density of the parameters' logs, up to a constant. Unless they are null, its
// gradient and a positive approximation of its Hessian are added to the last two.
double prior_penalty(const std::vector<Parameter>& parameters, View logs, const Geometry& geometry,
                     Vector* gradient = nullptr, Matrix* hessian = nullptr);

// If `tied`, the knobs share one variance, one lengthscale, and one lengthscale in the remainder.
std::vector<Parameter> free_parameters(const Hyper& hyper, const AdditiveOptions& options,
                                       bool tied = false);

// Whether these are the values of tied parameters.
bool is_tied(const Hyper& hyper, const AdditiveOptions& options);

// Whether the options leave the warp free to bend.
bool warps(const AdditiveOptions& options);

// Where a fit starts from nothing. `additive` is the groups' share of the variance.
Hyper starting_point(const AdditiveOptions& options, double additive);

// A new group for two knobs, with the kernel of their own groups where that is given.
Group new_pair(const AdditiveOptions& options, Size first, Size second);

// Converts the variances and the noise that the options fix into the warp's present units.
void apply_fixed(const AdditiveOptions& options, Hyper& hyper);

// The variance of one measurement's noise, in the model's units. Its own `sd` is a floor: a learned
// noise adds to it, and a given one counts where it is larger.
double row_noise(const AdditiveOptions& options, const Hyper& hyper, double latent, double sd);

// The largest sd that the options fix, or 0.
double fixed_scale(const AdditiveOptions& options);

}  // namespace quadrabo
