// A formula of readings, each of which has its own model (Astudillo and Frazier 2019).
#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "policy/auto_policy.hpp"
#include "policy/several.hpp"
#include "policy/terms.hpp"

namespace quadrabo {
namespace {

// A search stalls on a kink, so the formula is blurred by ever less: by these sds of the readings,
// in their models' units. The first search is the only one that looks far.
constexpr std::array blurs{0.1, 1e-2, 1e-3, 1e-4, 1e-5};
constexpr Effort first_effort{.samples = 96, .descents = 3}, later_effort{0, 1};
constexpr double no_value = 1e100;  // counts where the formula has none
constexpr Size prediction_samples = 256;

// A reading at a point, in its model's units. It fills the slopes of both moments, which start at
// 0.
using Belief = std::function<Moments(Size reading, View x, Slopes slopes)>;

// The formula's mean under such beliefs, in the units of the model of its value.
Function blurred_formula(const Models& models, Belief belief) {
  std::vector<Warp> warps;
  for (Size i = 0; i < models.parts(); ++i) warps.push_back(warp_of(models.part(i)));
  return [&models, belief, warps](View x, Span gradient) {
    const Size count = warps.size(), dim = gradient.size();
    Vector mean(count), sd(count), by_mean(dim ? count : 0), by_sd(by_mean.size());
    Matrix slopes(2 * count, dim);
    for (Size i = 0; i < count; ++i) {
      const Moments latent = belief(i, x, {slopes[2 * i], slopes[2 * i + 1]});
      const double scale = warps[i].slope(latent.mean), root = std::sqrt(latent.variance + 1e-24);
      const bool bent = warps[i].mean + warps[i].sd * latent.mean > 0;
      mean[i] = warps[i].to_value(latent.mean), sd[i] = scale * root;
      for (Size knob = 0; knob < dim; ++knob) {
        const double stretch = bent ? sd[i] * warps[i].sd / warps[i].knee * slopes[2 * i][knob] : 0;
        slopes[2 * i + 1][knob] = scale * slopes[2 * i + 1][knob] / (2 * root) + stretch;
        slopes[2 * i][knob] *= scale;
      }
    }
    const double unit = models.objective().unit();
    const double value = models.options().formula->blurred(mean, sd, by_mean, by_sd) / unit;
    if (!std::isfinite(value)) return no_value;
    for (Size i = 0; i < by_mean.size(); ++i) {
      add_scaled(by_mean[i] / unit, slopes[2 * i], gradient);
      add_scaled(by_sd[i] / unit, slopes[2 * i + 1], gradient);
    }
    return value;
  };
}

View minimize_drawn(Search& search, double scale, double cost_weight) {
  Models& models = search.models();
  std::vector<const Draw*> draws;
  for (Size i = 0; i < models.parts(); ++i) {
    draws.push_back(&models.part(i).draw(search.seed() + (i << 48), scale));
  }
  double blur = 0;
  const Function drawn = blurred_formula(models, [&](Size i, View x, Slopes slopes) {
    return Moments{draws[i]->whole(x, slopes.mean), square(blur)};
  });
  Matrix starts = search.starts(3);
  starts.append(one_row(search.here()));
  for (double each : blurs) {
    blur = each;
    const Effort effort = each == blurs[0] ? first_effort : later_effort;
    starts.append(one_row(search.minimize(drawn, cost_weight, starts, effort)));
  }
  return search.scratch();
}

}  // namespace

Choice follow_formula(Search& search, const Situation& now) {
  const Plan plan = auto_policy(search.models(), now);
  const double scale = std::min(plan.width, 1.0);
  return {minimize_drawn(search, scale, plan.cost_weight), scale > 0 ? "draw" : "mean"};
}

View recommend_by_formula(Search& search) {
  const Models& models = search.models();
  Matrix starts = search.starts(Elite::capacity);
  starts.append(one_row(minimize_drawn(search, 0, 0)));
  const auto belief = [&](Size i, View x, Slopes slopes) {
    return models.part(i).latent(x, slopes);
  };
  return search.minimize(blurred_formula(models, belief), 0, starts);
}

void predict_formula(const Models& models, Rows points, Span mean, Span sd) {
  const Size count = models.parts();
  const Matrix normals = Formula::normals(prediction_samples, count);
  Matrix means(count, points.count), sds(count, points.count), readings = normals;
  std::vector<Warp> warps;
  for (Size i = 0; i < count; ++i) {
    models.part(i).predict(points, means[i], sds[i]);
    warps.push_back(warp_of(models.part(i)));
  }
  for (Size row = 0; row < points.count; ++row) {
    check_interrupt();
    for (Size i = 0; i < count; ++i) {
      // The sd that was predicted allows for doubt about the fit, and the latent one does not.
      const Warp& warp = warps[i];
      const double centre = models.part(i).latent_mean(points[row]);
      const double width = sds[i][row] / warp.slope(warp.to_latent(means[i][row]));
      for (Size s = 0; s < prediction_samples; ++s) {
        readings[s][i] = warp.to_value(centre + width * normals[s][i]);
      }
    }
    Vector values(prediction_samples);
    models.options().formula->evaluate(readings, values);
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    mean[row] = sd[row] = values.empty() ? NAN : 0;
    for (double value : values) mean[row] += value / values.size();
    for (double value : values) sd[row] = std::hypot(sd[row], value - mean[row]);
    sd[row] /= std::sqrt(values.size());
  }
}

}  // namespace quadrabo
