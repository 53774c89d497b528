#include "policy/other_choices.hpp"

#include <algorithm>
#include <numbers>
#include <set>

namespace quadrabo {
namespace {

constexpr Size scanned_rows = 1024;  // the latest; it bounds the cost of a step
constexpr double same_gap = 0.01;    // of a range: rows this near count as one setting
// Repeats of a setting for each other choice that is tried there, so that most steps still refine.
constexpr Size repeats_per_try = 3;
constexpr double most_hazard = std::numbers::ln2;  // an even chance of keeping the limits

struct Nearby {
  Size repeats = 0;
  std::set<std::pair<Size, double>> tried;  // knobs and their choices
};

Nearby rows_near(View x, Rows points, const Domain& domain, const Indices& choices) {
  Nearby nearby;
  for (Size row = points.count - std::min(points.count, scanned_rows); row < points.count; ++row) {
    Size other_choices = 0, last = 0;
    bool moved = false;
    for (Size knob = 0; knob < x.size() && other_choices < 2; ++knob) {
      const double gap = choices[knob] ? 0.5 / choices[knob] : same_gap;
      if (std::abs(points[row][knob] - x[knob]) <= gap) continue;
      if (choices[knob]) {
        ++other_choices, last = knob;
      } else {
        moved = true;
      }
    }
    nearby.repeats += !other_choices && !moved;
    // A try may be told at another setting than it was sent to, and must count all the same.
    if (other_choices == 1 && (!moved || nearby.repeats >= repeats_per_try)) {
      nearby.tried.emplace(last, domain[last].snap(points[row][last]));
    }
  }
  return nearby;
}

}  // namespace

Choice try_other_choice(Search& search, const Situation& now, Choice choice) {
  const Models& models = search.models();
  const Surrogate& model = models.objective();
  const Indices& choices = model.options().choices;
  const Domain& domain = search.region().domain;
  if (now.pending || now.allocates_none || models.options().has_cost || model.is_fixed() ||
      std::ranges::none_of(choices, std::identity{})) {
    return choice;
  }
  const Nearby nearby = rows_near(choice.point, models.points(), domain, choices);
  if (nearby.repeats < repeats_per_try * (nearby.tried.size() + 1)) return choice;

  const Function penalty = search.penalty();
  Vector best;
  double lowest = HUGE_VAL;
  for (Size knob = 0; knob < domain.size(); ++knob) {
    if (!choices[knob] || !domain[knob].levels) continue;
    Vector x(choice.point.begin(), choice.point.end());
    for (const double level : domain[knob].legal_levels()) {
      if (level == choice.point[knob] || nearby.tried.contains({knob, level})) continue;
      x[knob] = level;
      const double mean = model.latent_mean(x);
      if (mean < lowest && !(penalty && penalty(x, {}) > most_hazard)) lowest = mean, best = x;
    }
  }
  if (best.empty()) return choice;
  std::ranges::copy(best, search.scratch().begin());
  return {search.scratch(), "untried"};
}

}  // namespace quadrabo
