// A trade-off between objectives. The front is that of the models' means at the measured points,
// so that a lucky measurement does not hide the ground behind it.
#include <algorithm>
#include <cmath>

#include "acquisition/goal.hpp"
#include "acquisition/hypervolume.hpp"
#include "acquisition/terms.hpp"
#include "base/check.hpp"
#include "base/random.hpp"
#include "base/statistics.hpp"

namespace quadrabo {
namespace {

constexpr double heavy_tail = 1e-6;  // keeps a gain above 0, and sloping, far behind the front

// Most steps fill the front in, and one in a few extends it. Extending alone chases values that the
// models only imagine beyond an objective's floor, and filling alone never leaves a short front.
struct Reference {
  double margin;  // the reference's part of the way from the front's worst value to the worst seen
  double beyond;  // what a gain counts beyond the front's best value of an objective
};
constexpr Reference filling{0.1, 0.1}, extending{1, 1};
constexpr Size random_points = 16, most_mixtures = 48;
constexpr double end_margin = 0.1;  // of the front's extent, so that its ends count too

// A setting this close to a measured one adds next to nothing to the true front.
constexpr double repeat_separation = 0.03;
constexpr double drawn_doubt = 0.3;  // the part of the sd that is left about a draw

// One function for each objective that is drawn from its posterior, or none to go by the means.
using Draws = std::vector<Function>;

// The measured points that the models hold best, and the corner up to which their front counts.
struct Front {
  Matrix points, latents;  // (n, dim) and (n, objectives)
  Vector reference;        // latent too
  std::vector<Warp> warps;
};

// The point as it can be measured now: fixed knobs, such as a context, take their present values.
// Empty if it lies outside the bounds, which have then changed.
Vector present(const Domain& domain, View measured) {
  Vector x(measured.begin(), measured.end());
  for (Size knob = 0; knob < x.size(); ++knob) {
    const bool fixed = domain[knob].lower == domain[knob].upper;
    if (!fixed && std::abs(x[knob] - 0.5) > 0.5 + model_margin(true)) return {};
    if (fixed) x[knob] = domain[knob].lower;
  }
  return x;
}

// The worst value of an objective so far. Small steps have seen little of the space, so under step
// limits the predictions at some random points count too.
double worst_value(const Search& search, const AdditiveModel& model, const Warp& warp) {
  double worst = warp.origin + warp.spread;
  if (!search.region().has_step_limits()) return worst;
  const Region whole = search.region().without_step_limits();
  Random random(search.seed());
  for (Size i = 0; i < random_points; ++i) {
    Vector x;
    for (const Axis& axis : whole.domain) x.push_back(axis.snap(random.uniform()));
    worst = std::max(worst, warp.to_value(model.latent_mean(x)));
  }
  return worst;
}

Front measured_front(const Search& search, double margin, const Draws& draws = {}) {
  const Models& models = search.models();
  const Size count = models.parts();
  Matrix points(0, models.dim());
  for (Size row : models.promising()) {
    const Vector x = present(search.region().domain, models.points()[row]);
    if (!x.empty()) points.append(one_row(x));
  }
  Matrix latents(points.rows(), count);
  for (Size j = 0; j < count; ++j) {
    const Vector means = draws.empty() ? models.part(j).latent_means(points) : Vector();
    for (Size row = 0; row < points.rows(); ++row) {
      latents[row][j] = draws.empty() ? means[row] : draws[j](points[row], {});
    }
  }
  Front front{Matrix(0, models.dim()), Matrix(0, count)};
  for (Size row : nondominated(latents)) {
    front.points.append(Rows(points).slice(row, 1));
    front.latents.append(Rows(latents).slice(row, 1));
  }
  for (Size j = 0; j < count; ++j) {
    const Warp& warp = front.warps.emplace_back(models.part(j).warp());
    const double top = worst_value(search, models.part(j), warp);
    double best = top, worst = front.points.rows() ? -HUGE_VAL : top;
    for (Size row = 0; row < front.points.rows(); ++row) {
      const double value = warp.to_value(front.latents[row][j]);
      best = std::min(best, value), worst = std::max(worst, value);
    }
    const double rest = std::max(top - worst, end_margin * warp.spread);
    double end = worst + end_margin * (worst - best) + margin * rest;
    if (std::isfinite(models.options().references[j])) end = models.options().references[j];
    front.reference.push_back(warp.to_latent(end));
  }
  return front;
}

// E max(z - Z, 0) for a standard normal Z with a faint heavy tail, and its derivative.
std::pair<double, double> shortfall(double z) {
  const double root = std::sqrt(z * z + 2),
               tail = heavy_tail * (z < 0 ? 1 / (root - z) : (root + z) / 2);
  if (std::abs(z) > 7) return {std::max(z, 0.0) + tail, (z > 0) + tail / root};
  const double below = normal_chance(z);
  return {z * below + normal_density(z) + tail, below + tail / root};
}

// Minus the log of the hypervolume that a point is expected to add. The models are normal in their
// own units, and volume counts in the user's, so each warp is taken as straight between two ends.
class LogGain {
 public:
  LogGain(const Models& models, const Front& front, double beyond, const Draws& draws)
      : models_(models),
        draws_(draws),
        open_(front.latents, front.reference),
        stretch_(open_.ends()) {
    for (Size j = 0; j < stretch_.rows(); ++j) {
      const View ends = open_.ends()[j];
      const Warp& warp = front.warps[j];
      for (Size i = 1; i < ends.size(); ++i) {
        const double rise = warp.to_value(ends[i]) - warp.to_value(i > 1 ? ends[i - 1] : ends[i]);
        const double run = i > 1 ? ends[i] - ends[i - 1] : 0;
        stretch_[j][i] = (run > 1e-6 ? rise / run : warp.slope(ends[i])) / warp.spread;
      }
      stretch_[j][1] *= beyond;
    }
  }

  double operator()(View x, Span gradient) const {
    const Size count = stretch_.rows(), ends = stretch_.cols();
    Matrix moved(count, ends), by_mean(count, ends), by_sd(count, ends);
    Matrix slopes(2 * count, gradient.size());
    for (Size j = 0; j < count; ++j) {
      Moments latent = models_.part(j).latent(x, {slopes[2 * j], slopes[2 * j + 1]});
      if (!draws_.empty()) {
        std::ranges::fill(slopes[2 * j], 0);
        latent.mean = draws_[j](x, slopes[2 * j]);
      }
      // The front is that of the means, so what counts is how far one measurement moves the mean.
      const double variance = latent.variance + 1e-14;
      const double total = variance + square(models_.part(j).latent_noise());
      const double sd = (draws_.empty() ? 1 : drawn_doubt) * variance / std::sqrt(total);
      for (double& slope : slopes[2 * j + 1]) slope *= sd * (1 / variance - 0.5 / total);
      std::array<double, 3> last{};
      for (Size i = 1; i < ends; ++i) {
        const double z = (open_.ends()[j][i] - latent.mean) / sd;
        const auto [value, slope] = shortfall(z);
        const std::array now{sd * value, -slope, value - z * slope};
        moved[j][i] = moved[j][i - 1] + stretch_[j][i] * (now[0] - last[0]);
        by_mean[j][i] = by_mean[j][i - 1] + stretch_[j][i] * (now[1] - last[1]);
        by_sd[j][i] = by_sd[j][i - 1] + stretch_[j][i] * (now[2] - last[2]);
        last = now;
      }
    }
    Matrix by_end(count, gradient.empty() ? 0 : ends);
    const double gain = open_.volume(moved, gradient.empty() ? nullptr : &by_end) + 1e-300;
    for (Size j = 0; j < count && !gradient.empty(); ++j) {
      add_scaled(-dot(by_end[j], by_mean[j]) / gain, slopes[2 * j], gradient);
      add_scaled(-dot(by_end[j], by_sd[j]) / gain, slopes[2 * j + 1], gradient);
    }
    return -std::log(gain);
  }

 private:
  const Models& models_;
  const Draws& draws_;
  OpenRegion open_;
  Matrix stretch_;  // a warp's slope between each end and the one before
};

// A point that is being measured counts as if it had turned out well, so that the next goes
// elsewhere.
void add_pending(const Models& models, Front& front) {
  Vector latents(models.parts());
  for (Size row = 0; row < models.pending().rows(); ++row) {
    for (Size j = 0; j < latents.size(); ++j) {
      const Moments there = models.part(j).latent(models.pending()[row]);
      latents[j] = there.mean - std::sqrt(there.variance);
    }
    front.latents.append(one_row(latents));
  }
}

// Points of the front, mixtures of two of them, and each objective's global minimum.
Matrix front_starts(Search& search, const Front& front) {
  Matrix starts(0, front.points.cols());
  Random random(search.seed());
  Vector x(starts.cols());
  const auto any = [&] { return front.points[random.next() % front.points.rows()]; };
  const Size mixtures = most_mixtures * std::sqrt(search.effort_share());
  for (Size i = 0; i < std::min(mixtures, 4 * front.points.rows()); ++i) {
    const View a = any(), b = any();
    const double share = random.uniform();
    for (Size knob = 0; knob < x.size(); ++knob) {
      x[knob] =
          i % 2 ? std::lerp(a[knob], b[knob], share) : (random.uniform() < share ? a : b)[knob];
    }
    starts.append(one_row(x));
  }
  for (Size j = 0; j < search.models().parts(); ++j) {
    if (random.uniform() > search.effort_share()) continue;
    const Draw& draw = search.models().part(j).draw(search.seed() + (j << 48), 1);
    starts.append(
        one_row(minimize(draw.groups, search.priced(0), {draw_tolerance, draw_work, false}).x));
  }
  starts.append(one_row(search.here()));
  return starts;
}

// Under step limits there may be little to gain within reach, and much a few steps further on. So
// this is the point within reach that gains most, or the first step toward a point further off, if
// that gains more for each step of the way. `log_loss` is minus the log of a point's gain.
View best_gain_per_step(Search& search, const Function& log_loss, Rows starts) {
  const View near = search.minimize(log_loss, 0, starts, search.step_effort());
  const Region& region = search.region();
  if (!region.has_step_limits()) return near;

  const Region whole = region.without_step_limits();
  Search wide = search.within(whole);
  const View goal = wide.minimize(log_loss, 0, starts, search.step_effort());
  const Function penalty = search.penalty(), loss = plus(log_loss, penalty);
  if (!(loss(goal, {}) + std::log(region.steps_to(goal)) < loss(near, {}))) return near;

  const Vector first = region.toward(search.models().geometry(), goal);
  const double even_chance = std::numbers::ln2;  // of keeping every limit
  if (penalty && penalty(first, {}) > std::max(penalty(near, {}), even_chance)) return near;
  return search.keep(first);
}

struct FrontGoal final : Goal {
  Proposal propose(Search& search, const Aim& aim) const override;
  View best(Search& search, View weights) const override;
};

View greatest_gain(Search& search, Reference reference, const Draws& draws = {}) {
  Front front = measured_front(search, reference.margin, draws);
  add_pending(search.models(), front);
  // Under step limits, extending takes many steps in a row, which filling must not undo.
  const double beyond = search.region().has_step_limits() ? 1 : reference.beyond;
  const LogGain gain(search.models(), front, beyond, draws);
  return best_gain_per_step(search, std::cref(gain), front_starts(search, front));
}

// Short steps, and a long history, come near measured points as a matter of course.
bool repeats_a_row(const Search& search, View x) {
  const Models& models = search.models();
  if (search.region().has_step_limits() || search.effort_share() < 1) return false;
  return std::ranges::any_of(models.promising(), [&](Size row) {
    return models.geometry().separation(models.points()[row], x) < repeat_separation;
  });
}

// The point that is expected to add the most hypervolume to the front. Under noise that may be one
// point again and again, while the models never learn that they are wrong elsewhere. A repeat
// therefore gives way to the point that adds most to the front of a draw.
Proposal FrontGoal::propose(Search& search, const Aim& aim) const {
  const Reference reference = aim.may_explore ? extending : filling;
  View x = greatest_gain(search, reference);
  if (repeats_a_row(search, x)) {
    Draws draws;
    for (Size j = 0; j < search.models().parts(); ++j) {
      draws.push_back(search.models().part(j).lasting_draw(~search.seed() + j, 1).whole);
    }
    x = greatest_gain(search, reference, draws);
  }
  return {x, aim.may_explore ? Reason::search : Reason::hypervolume};
}

// The lowest weighted sum of the objectives. With no weights, a compromise: the point that by
// itself dominates most of the box around the front.
View FrontGoal::best(Search& search, View weights) const {
  const Models& models = search.models();
  if (!weights.empty() && weights.size() != models.parts()) refuse("each objective needs a weight");
  const Front front = measured_front(search, filling.margin);
  double unit = 0;
  for (Size j = 0; j < weights.size(); ++j) unit += weights[j] * models.part(j).unit();

  std::vector<Function> terms;
  for (Size j = 0; j < models.parts(); ++j) {
    if (!weights.empty() && weights[j] == 0) continue;
    const Function bound = lower_confidence_bound(models.part(j), -answer_caution);
    terms.push_back([&, j, bound](View x, Span gradient) {
      const Warp& warp = front.warps[j];
      Vector own(gradient.size());
      const double latent = bound(x, own), value = warp.to_value(latent);
      if (!weights.empty()) {
        add_scaled(weights[j] / unit * warp.slope(latent), own, gradient);
        return weights[j] / unit * (value - warp.origin);
      }
      // Minus the log of the room up to the reference, which goes on smoothly past it.
      const double room = (warp.to_value(front.reference[j]) - value) / warp.spread / 1e-4;
      const auto [soft, slope] = shortfall(room);
      add_scaled(slope / soft * warp.slope(latent) / warp.spread / 1e-4, own, gradient);
      return -std::log(soft);
    });
  }
  Matrix starts = front_starts(search, front);
  starts.append(front.points);
  return search.minimize(sum(std::move(terms)), 0, starts);
}

const FrontGoal the_front_goal{};

}  // namespace

const Goal& front_goal = the_front_goal;

}  // namespace quadrabo
