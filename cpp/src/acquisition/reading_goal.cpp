// The lowest value of one reading.
#include "acquisition/goal.hpp"
#include "acquisition/terms.hpp"

namespace quadrabo {
namespace {

// A descent along a sharply known limit is slow, and looks finished long before it is.
constexpr Effort effort_along_limits{.samples = 160, .descents = 3, .iterations = 200};

constexpr double clearly_worse = 0.02;  // of the values' range
constexpr double tolerated_penalty = 0.05;

// A fit may be sure of a deep minimum that it only extrapolates. Predictions allow for how wrong it
// has been, so they judge the points on the way there from the best row.
View nearer_the_rows(Search& search, const Vector& found) {
  if (!search.elite().count) return search.keep(found);
  const AdditiveModel& model = search.models().objective();
  const Function& penalty = search.infeasibility();
  const auto bound = [&](View x) {
    double mean, sd;
    model.predict(one_row(x), {&mean, 1}, {&sd, 1});
    return mean + answer_caution * sd;
  };
  Vector best = found;
  double least = bound(found) - clearly_worse * model.warp().spread;
  if (bound(search.elite()[0]) >= least) return search.keep(found);
  for (const double part : {0.5, 0.25, 0.1, 0.0}) {
    const View row = search.elite()[0];
    const Vector x =
        search.region().legal(part ? model.options().geometry->between(row, found, part)
                                   : Vector(row.begin(), row.end()));
    if (penalty && penalty(x, {}) > penalty(found, {}) + tolerated_penalty) continue;
    if (const double own = bound(x); own < least) least = own, best = x;
  }
  return search.keep(best);
}

struct ReadingGoal final : Goal {
  Proposal propose(Search& search, const Aim& aim) const override {
    if (aim.bound) return {search.bound(aim.width, aim.cost_weight), Reason::bound};
    return {search.draw(aim.width, aim.cost_weight), aim.width > 0 ? Reason::draw : Reason::mean};
  }

  View best(Search& search, View) const override {
    Matrix starts = search.starts(4);
    starts.append(one_row(search.draw(0)));
    const Function bound = loss(search);
    const View found = search.infeasibility()
                           ? search.minimize(bound, 0, starts, effort_along_limits)
                           : search.minimize(bound, 0, starts);
    return nearer_the_rows(search, Vector(found.begin(), found.end()));
  }
};

const ReadingGoal the_reading_goal{};

}  // namespace

const Goal& reading_goal = the_reading_goal;

Function Goal::loss(Search& search) const {
  return lower_confidence_bound(search.models().objective(), -answer_caution);
}

std::shared_ptr<const Surrogate> Goal::local_objective(const Models& models) const {
  const LocalReading* reading = models.local()->reading(0);
  return {std::shared_ptr<void>(), reading ? &reading->best() : nullptr};  // which owns nothing
}

}  // namespace quadrabo
