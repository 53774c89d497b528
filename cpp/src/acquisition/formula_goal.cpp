// A formula of readings, each of which has its own model (Astudillo and Frazier 2019).
#include "acquisition/goal.hpp"
#include "acquisition/terms.hpp"

namespace quadrabo {
namespace {

// A search stalls on a kink, so the formula is blurred by ever less: by these sds of the readings,
// in their models' units. The first search is the only one that looks far.
constexpr std::array blurs{0.1, 1e-2, 1e-3, 1e-4, 1e-5};
constexpr Effort first_effort{.samples = 96, .descents = 3}, later_effort{0, 1};
constexpr double no_value = 1e100;  // counts where the formula has none

// A reading at a point, in its model's units. It fills the slopes of both moments, which start at
// 0.
using Beliefs = std::function<Moments(Size reading, View x, Slopes slopes)>;

// The formula's mean under such beliefs, in the units of the model of its value.
Function blurred_formula(const Models& models, Beliefs belief) {
  std::vector<Warp> warps;
  for (Size i = 0; i < models.parts(); ++i) warps.push_back(models.part(i).warp());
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

// The formula of local models, as one surrogate in the formula's units. Its variance is that of a
// weighted sum of the readings, with the formula's steepest slopes around one point as the weights.
class LocalFormula final : public Surrogate {
 public:
  LocalFormula(const Formula& formula, std::vector<const Surrogate*> parts, View centre)
      : formula_(formula), parts_(std::move(parts)) {
    const Size count = parts_.size();
    Matrix readings(1 + 2 * count, count);
    Vector values(readings.rows());
    for (Size i = 0; i < count; ++i) {
      const double level = parts_[i]->to_value(parts_[i]->latent_mean(centre));
      noises_.push_back(parts_[i]->latent_noise() * parts_[i]->slope(0));
      for (Size row = 0; row < readings.rows(); ++row) readings[row][i] = level;
      readings[1 + 2 * i][i] += noises_[i], readings[2 + 2 * i][i] -= noises_[i];
    }
    formula.evaluate(readings, values);
    for (Size i = 0; i < count; ++i) {
      const auto change = [&](Size row) { return std::fmax(std::abs(values[row] - values[0]), 0); };
      const double effect = std::min(std::max(change(1 + 2 * i), change(2 + 2 * i)), no_value);
      weights_.push_back(square(effect / parts_[i]->latent_noise()));
      noise_ = std::hypot(noise_, effect);
    }
  }

  double latent_mean(View x, Span gradient = {}) const override {
    Matrix slopes(parts_.size(), gradient.size());
    Vector means, by_mean(gradient.empty() ? 0 : parts_.size()), by_sd = by_mean;
    for (Size i = 0; i < parts_.size(); ++i) {
      means.push_back(parts_[i]->to_value(parts_[i]->latent_mean(x, slopes[i])));
    }
    const double value = formula_.blurred(means, noises_, by_mean, by_sd);
    if (!std::isfinite(value)) return no_value;
    for (Size i = 0; i < by_mean.size(); ++i) {
      add_scaled(by_mean[i] * parts_[i]->slope(0), slopes[i], gradient);
    }
    return value;
  }
  Moments latent(View x, Slopes slopes = {}) const override {
    return combined(x, slopes, [&](Size i, Slopes own) { return parts_[i]->latent(x, own); });
  }
  Belief difference_from(View centre) const override {
    std::vector<Belief> differences;
    for (const Surrogate* part : parts_) differences.push_back(part->difference_from(centre));
    return [this, differences, level = latent_mean(centre)](View x, Slopes slopes) {
      const auto [mean, variance] =
          combined(x, slopes, [&](Size i, Slopes own) { return differences[i](x, own); });
      return Moments{mean - level, variance};
    };
  }
  double latent_noise() const override { return noise_; }
  double to_latent(double value) const override { return value; }
  double to_value(double latent) const override { return latent; }
  double slope(double) const override { return 1; }

 private:
  Moments combined(View x, Slopes slopes, const std::function<Moments(Size, Slopes)>& part) const {
    std::ranges::fill(slopes.mean, 0), std::ranges::fill(slopes.variance, 0);
    Moments total{latent_mean(x, slopes.mean)};
    Matrix own(2, slopes.mean.size());
    for (Size i = 0; i < parts_.size(); ++i) {
      total.variance += weights_[i] * part(i, {own[0], own[1]}).variance;
      add_scaled(weights_[i], own[1], slopes.variance);
    }
    return total;
  }

  const Formula& formula_;
  std::vector<const Surrogate*> parts_;
  Vector noises_, weights_;
  double noise_ = 1e-100;
};

struct FormulaGoal final : Goal {
  // The minimum of the formula of one draw per reading.
  Proposal propose(Search& search, const Aim& aim) const override {
    const double scale = std::min(aim.width, 1.0);
    return {minimize_drawn(search, scale, aim.cost_weight),
            scale > 0 ? Reason::draw : Reason::mean};
  }

  View best(Search& search, View) const override {
    Matrix starts = search.starts(Elite::capacity);
    starts.append(one_row(minimize_drawn(search, 0, 0)));
    return search.minimize(loss(search), 0, starts);
  }

  Function loss(Search& search) const override {
    const Models& models = search.models();
    const auto belief = [&models](Size i, View x, Slopes to) {
      return models.part(i).latent(x, to);
    };
    return blurred_formula(models, belief);
  }

  std::shared_ptr<const Surrogate> local_objective(const Models& models) const override {
    std::vector<const Surrogate*> parts;
    for (Size i = 0; i < models.parts(); ++i) {
      const LocalReading* reading = models.local()->reading(models.part_column(i));
      if (!reading || !models.composes()) return Goal::local_objective(models);
      parts.push_back(&reading->best());
    }
    return std::make_shared<LocalFormula>(*models.options().formula, parts,
                                          models.local()->incumbent().point);
  }
};

const FormulaGoal the_formula_goal{};

}  // namespace

const Goal& formula_goal = the_formula_goal;

}  // namespace quadrabo
