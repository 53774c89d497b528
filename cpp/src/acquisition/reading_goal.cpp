// The lowest value of one reading.
#include "acquisition/goal.hpp"
#include "acquisition/terms.hpp"

namespace quadrabo {
namespace {

// A descent along a sharply known limit is slow, and looks finished long before it is.
constexpr Effort effort_along_limits{.samples = 160, .descents = 3, .iterations = 200};

struct ReadingGoal final : Goal {
  Proposal propose(Search& search, const Aim& aim) const override {
    if (aim.bound) return {search.bound(aim.width, aim.cost_weight), Reason::bound};
    return {search.draw(aim.width, aim.cost_weight), aim.width > 0 ? Reason::draw : Reason::mean};
  }

  View best(Search& search, View) const override {
    Matrix starts = search.starts(4);
    starts.append(one_row(search.draw(0)));
    const Function bound = loss(search);
    return search.infeasibility() ? search.minimize(bound, 0, starts, effort_along_limits)
                                  : search.minimize(bound, 0, starts);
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
