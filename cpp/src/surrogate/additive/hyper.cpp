#include "surrogate/additive/hyper.hpp"

#include <algorithm>
#include <numeric>

#include "base/simd.hpp"

namespace quadrabo {
namespace {

// The mean of a family's logs is normal about log(centre) with sd `doubt`. Each log follows
// Student's t about that mean, with scale `scatter`; its heavy tails let a few knobs stand out.
struct Prior {
  double centre, doubt, scatter = 1;
  double lowest, highest;
};
constexpr double freedom = 4;        // of Student's t
constexpr double useless_sd = 1e20;  // in the model's units; its square is still finite
constexpr double usual_level_roughness = 0.1, usual_choice_roughness = 0.1;
constexpr double least_noise_variance = 1e-12;

// Variances are those of values with a spread of 1, and lengthscales are fractions of a range. The
// centres were set by trials on the test functions of bench/quality. Each doubt is wide enough for
// a few dozen rows to overrule, and the limits keep the kernel matrix and the features within
// reach.
Prior prior_of(Family family, Size dim) {
  switch (family) {
    case Family::knob_variance:  // the knobs share the spread
      return {.centre = 1.0 / dim, .doubt = 3, .scatter = 0.8, .lowest = 1e-9, .highest = 1e4};
    case Family::knob_lengthscale:
      return {.centre = 0.25, .doubt = 0.8, .scatter = 0.3, .lowest = 0.012, .highest = 3};
    case Family::joint_variance:
      return {.centre = 0.1, .doubt = 3, .lowest = 1e-9, .highest = 1e4};
    case Family::joint_lengthscale:  // a pair's features grow with the square of 1 / lengthscale
      return {.centre = 0.4, .doubt = 0.7, .scatter = 0.4, .lowest = 0.08, .highest = 4};
    case Family::remainder_variance:
      return {.centre = 0.3, .doubt = 4, .lowest = 1e-10, .highest = 1e4};
    case Family::remainder_lengthscale:  // distances grow as sqrt(dim)
      return {.centre = 0.25 * std::sqrt(dim),
              .doubt = 0.7,
              .scatter = 0.4,
              .lowest = 0.02,
              .highest = 100};
    case Family::trend:
      return {.centre = 0.03, .doubt = 4, .lowest = 1e-10, .highest = 1e3};
    case Family::noise:
      return {.centre = 1e-2, .doubt = 4, .lowest = least_noise_variance, .highest = 2};
    case Family::knee:  // in spreads, so the centre is nearly no warp
      break;
  }
  return {.centre = 5, .doubt = 2.5, .lowest = 1e-15, .highest = highest_knee};
}

// A discrete campaign is often over within 50 rows, which are too few to overrule much. So its
// priors are firmer, and favour a remainder that reaches far. They were set on other seeds of
// bench/systems.
Prior prior_of(Family family, Size dim, bool is_discrete) {
  Prior prior = prior_of(family, dim);
  const auto with = [&](double centre, double doubt) {
    return prior.centre = centre, prior.doubt = doubt, prior;
  };
  switch (is_discrete ? family : Family::knee) {
    case Family::knob_variance:
      return with(0.5 / dim, 1);
    case Family::knob_lengthscale:
      return with(0.5, 0.5);
    case Family::remainder_variance:
      return with(0.7, 0.7);
    case Family::remainder_lengthscale:
      return with(0.6 * std::sqrt(dim), 0.4);
    case Family::trend:
      return with(0.01, 2);
    case Family::noise:
      return with(0.005, 2);
    default:
      return prior;
  }
}

// Calls each(value) for the numbers in `hyper` that a parameter stands for.
void for_members(const Parameter& parameter, auto& hyper, const auto& each) {
  auto& kernel = hyper.kernel;
  if (parameter.family == Family::trend) return each(kernel.trend);
  if (parameter.family == Family::noise) return each(hyper.noise_variance);
  if (parameter.family == Family::knee) return each(hyper.warp.knee);
  if (parameter.family == Family::remainder_lengthscale) {
    const Size end = parameter.tied ? kernel.choices.size() : parameter.axis + 1;
    for (Size knob = parameter.axis; knob < end; ++knob)
      each(kernel.parts.back().lengthscales[knob]);
    return;
  }
  const Size end = parameter.tied ? kernel.groups() : parameter.part + 1;
  for (Size part = parameter.part; part < end; ++part) {
    auto& group = kernel.parts[part];
    if (parameter.tied && group.knobs.size() > 1) continue;
    each(parameter.is_lengthscale() ? group.lengthscales[parameter.axis] : group.variance);
  }
}

// One parameter takes the place of a family, unless some of its members are given.
void tie(Family family, Size members, std::vector<Parameter>& parameters) {
  const auto belongs = [&](const Parameter& each) { return !each.tied && each.family == family; };
  if (members < 2 || Size(std::ranges::count_if(parameters, belongs)) < members) return;
  std::ranges::find_if(parameters, belongs)->tied = true;
  std::erase_if(parameters, belongs);
}

}  // namespace

bool Parameter::is_lengthscale() const {
  return family == Family::knob_lengthscale || family == Family::joint_lengthscale ||
         family == Family::remainder_lengthscale;
}

bool Parameter::is_part_variance() const { return family < Family::trend && !is_lengthscale(); }

double Parameter::log_in(const Hyper& hyper) const {
  double sum = 0, count = 0;
  for_members(*this, hyper, [&](double value) { sum += std::log(value), ++count; });
  return sum / count;
}

void Parameter::set_log(Hyper& hyper, double log_value) const {
  for_members(*this, hyper, [&](double& value) { value = std::exp(log_value); });
}

double Parameter::clamp_log(double log_value) const {
  const Prior prior = prior_of(family, 1);
  return std::clamp(log_value, std::log(std::max(prior.lowest, least)), std::log(prior.highest));
}

double prior_penalty(const std::vector<Parameter>& parameters, View logs, const Geometry& geometry,
                     Vector* gradient, Matrix* hessian) {
  double penalty = 0;
  for (int family = 0; family <= static_cast<int>(Family::knee); ++family) {
    Indices members;
    for (Size p = 0; p < parameters.size(); ++p) {
      if (parameters[p].family == Family{family}) members.push_back(p);
    }
    if (members.empty()) continue;
    const Prior prior = prior_of(Family{family}, geometry.dim(), geometry.is_discrete());
    const double count = members.size();
    double mean = 0;
    for (Size p : members) mean += logs[p] / count;
    const double pull = (mean - std::log(prior.centre)) / square(prior.doubt);
    penalty += square(pull * prior.doubt) / 2;

    Vector weights;  // the reweighted least-squares form of Student's t
    double mean_weight = 0, mean_force = 0;
    for (Size p : members) {
      const double deviation = logs[p] - mean, width = freedom * square(prior.scatter);
      penalty += (freedom + 1) / 2 * std::log1p(square(deviation) / width);
      weights.push_back((freedom + 1) / (width + square(deviation)));
      mean_weight += weights.back() / count;
      mean_force += weights.back() * deviation / count;
    }
    for (Size i = 0; gradient && i < members.size(); ++i) {
      const Size p = members[i];
      (*gradient)[p] += pull / count + weights[i] * (logs[p] - mean) - mean_force;
      (*hessian)[p][p] += weights[i];
      for (Size j = 0; j <= i; ++j) {
        (*hessian)[p][members[j]] +=
            (mean_weight - weights[i] - weights[j]) / count + 1 / square(count * prior.doubt);
      }
    }
  }
  return penalty;
}

std::vector<Parameter> free_parameters(const Hyper& hyper, const AdditiveOptions& options,
                                       bool tied) {
  std::vector<Parameter> parameters;
  for (Size part = 0; part < hyper.kernel.parts.size(); ++part) {
    const Group& group = hyper.kernel.parts[part];
    Family variance = Family::knob_variance, lengthscale = Family::knob_lengthscale;
    if (hyper.kernel.is_remainder(part)) {
      variance = Family::remainder_variance, lengthscale = Family::remainder_lengthscale;
    } else if (group.knobs.size() > 1) {
      variance = Family::joint_variance, lengthscale = Family::joint_lengthscale;
    }
    if (hyper.smooth && part < options.dim) continue;
    const bool given = part < options.groups.size();
    if (!given || options.groups[part].variance == learned) parameters.push_back({variance, part});
    // A found pair follows the first group: its lengthscales are given if that one's are.
    if (hyper.kernel.is_remainder(part) || options.groups[given ? part : 0].lengthscales.empty()) {
      for (Size axis = 0; axis < group.knobs.size(); ++axis) {
        parameters.push_back({lengthscale, part, axis});
      }
    }
  }
  if (options.remainder) parameters.push_back({Family::trend});
  if (!options.noise) parameters.push_back({Family::noise});
  if (warps(options) && !hyper.warp.holds_knee)
    parameters.push_back({.family = Family::knee, .least = hyper.warp.least_knee});
  if (tied) {
    const Size knobs =
        std::ranges::count(options.groups, Size{1}, [](auto& g) { return g.knobs.size(); });
    tie(Family::knob_variance, knobs, parameters);
    tie(Family::knob_lengthscale, knobs, parameters);
    tie(Family::remainder_lengthscale, options.dim, parameters);
  }
  return parameters;
}

bool is_tied(const Hyper& hyper, const AdditiveOptions& options) {
  bool any = false, equal = true;
  for (const Parameter& parameter : free_parameters(hyper, options, true)) {
    if (!parameter.tied) continue;
    const double common = std::exp(parameter.log_in(hyper));
    any = true;
    for_members(parameter, hyper,
                [&](double value) { equal &= std::abs(value / common - 1) < 1e-9; });
  }
  return any && equal;
}

bool warps(const AdditiveOptions& options) { return options.warp && fixed_scale(options) == 0; }

Hyper starting_point(const AdditiveOptions& options, double additive) {
  // Smooth additive parts are the tails of waves with large amplitudes, and take no warp.
  const bool is_discrete = options.geometry->is_discrete(), pure = additive > 0.9 && !is_discrete;
  const auto usual = [&](Family family) {
    return prior_of(family, options.dim, is_discrete).centre;
  };
  Hyper hyper{{options.groups, options.remainder, 0, options.choices, options.geometry,
               usual_level_roughness, usual_choice_roughness},
              pure ? 1e-3 : usual(Family::noise)};
  for (Group& group : hyper.kernel.parts) {
    const Family family =
        group.knobs.size() > 1 ? Family::joint_lengthscale : Family::knob_lengthscale;
    group.variance = (pure ? 20 : options.remainder ? additive : 1) / options.groups.size();
    group.lengthscales.resize(group.knobs.size(), usual(family));
  }
  if (options.remainder) {
    const double lengthscale = usual(Family::remainder_lengthscale);
    Group all{Indices(options.dim), Vector(options.dim, lengthscale), 1 - additive, 2.5};
    std::iota(all.knobs.begin(), all.knobs.end(), 0);
    hyper.kernel.parts.push_back(all);
    hyper.kernel.trend = 0.1 * (1 - additive);
  }
  if (warps(options)) hyper.warp.knee = pure ? 100 : prior_of(Family::knee, options.dim).centre;
  return hyper;
}

Group new_pair(const AdditiveOptions& options, Size first, Size second) {
  const double usual = prior_of(Family::joint_lengthscale, options.dim).centre;
  Group pair{{first, second}, {usual, usual}, 0.1, options.groups[0].nu};
  for (const Group& group : options.groups) {
    for (Size axis = 0; axis < group.lengthscales.size(); ++axis) {
      if (group.knobs[axis] == first) pair.lengthscales[0] = group.lengthscales[axis];
      if (group.knobs[axis] == second) pair.lengthscales[1] = group.lengthscales[axis];
    }
  }
  return pair;
}

void apply_fixed(const AdditiveOptions& options, Hyper& hyper) {
  const double unit = hyper.warp.spread * hyper.warp.sd;
  for (Size part = 0; part < options.groups.size(); ++part) {
    if (options.groups[part].variance == learned) continue;
    const double sd = std::sqrt(options.groups[part].variance) / unit;
    hyper.kernel.parts[part].variance = square(std::clamp(sd, 1e-20, 1e20));
  }
  if (options.noise) {
    hyper.noise_variance = std::max(square(*options.noise / unit), least_noise_variance);
  }
}

double row_noise(const AdditiveOptions& options, const Hyper& hyper, double latent, double sd) {
  if (sd == 0) return hyper.noise_variance;
  const double own = square(std::min(sd / hyper.warp.slope(latent), useless_sd));
  return options.noise ? std::max(own, hyper.noise_variance) : own + hyper.noise_variance;
}

double fixed_scale(const AdditiveOptions& options) {
  double scale = options.noise.value_or(0);
  for (const Group& group : options.groups) scale = std::max(scale, std::sqrt(group.variance));
  return scale;
}

}  // namespace quadrabo
