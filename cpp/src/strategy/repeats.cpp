// Where every knob has finitely many values: whether to measure a point again, or a new one.
#include <map>

#include "acquisition/terms.hpp"
#include "base/random.hpp"
#include "strategy/strategies.hpp"

namespace quadrabo {
namespace {

constexpr Size recalled_rows = 8192;    // the latest; it bounds the cost of a step
constexpr double read_back_gap = 0.01;  // of a range: a row this near a level stands for it
constexpr double exact_noise = 1e-3;    // in the model's units: a learned noise below it is none
constexpr Size final_failures = 2;      // with no success: the point is not worth another try
constexpr double barred = 1e30;
// Past these features, the variance at a few hundred points takes too long for a step.
constexpr Size most_features = 400;
constexpr Size repaired_starts = 12;

// The measured points that lie in a region.
class Visits {
 public:
  struct Count {
    Size rows = 0, values = 0;
  };

  explicit Visits(const Search& search) : whole_(search.region().without_step_limits().domain) {
    const Models& models = search.models();
    const Size memory = models.options().objective.memory, size = models.points().count;
    const Size first = size - std::min(size, memory ? memory : recalled_rows);
    const auto places = models.objective_data().places;
    auto place = std::ranges::lower_bound(places, first);
    for (Size row = first; row < size; ++row) {
      const bool has_value = place != places.end() && *place == row;
      place += has_value;
      if (const Vector key = on_levels(models.points()[row]); !key.empty()) {
        Count& count = counts_[key];
        ++count.rows, count.values += has_value;
      }
    }
  }

  Count at(View x) const {
    const auto found = counts_.find(on_levels(x));
    return found == counts_.end() ? Count{} : found->second;
  }

  // The first point of the domain that has not been measured, counting like an odometer.
  std::optional<Vector> first_new(const Domain& domain) const {
    Vector x;
    for (const Axis& axis : domain) x.push_back(axis.lower);
    while (at(x).rows) {
      Size knob = 0;
      for (; knob < x.size() && x[knob] == domain[knob].upper; ++knob) x[knob] = domain[knob].lower;
      if (knob == x.size()) return {};
      x[knob] = *std::ranges::upper_bound(*domain[knob].levels, x[knob]);
    }
    return x;
  }

 private:
  Vector on_levels(View x) const {  // empty if it is not near them
    Vector key(x.size());
    for (Size knob = 0; knob < x.size(); ++knob) {
      key[knob] = whole_[knob].snap(x[knob]);
      if (std::abs(key[knob] - x[knob]) > read_back_gap) return {};
    }
    return key;
  }

  Domain whole_;
  std::map<Vector, Count> counts_;
};

// The sd of the next measurement's noise, in the model's units, or 0 if there is next to none.
double next_noise(const Models& models) {
  const AdditiveModel& model = models.objective();
  const Data data = models.objective_data();
  const double own = data.size() ? data.sd(data.size() - 1) / model.unit() : 0;
  const std::optional<double> given = model.options().noise;
  const bool exact = given ? *given == 0 : model.latent_noise() < exact_noise;
  return std::hypot(own, exact ? 0 : model.latent_noise());
}

// Minus the log of what a measurement is worth. It needs a row that met every limit.
Function loss_of_measuring(Search& search) {
  const Surrogate& model = search.models().objective();
  return log_improvement(model, model.latent_mean(search.elite()[0]), next_noise(search.models()));
}

bool is_affordable(Search& search) {
  return search.models().objective().feature_count() <= most_features && search.elite().count;
}

// The lowest point of a function among those that are not measured, if one is found.
std::optional<Vector> lowest_new(Search& search, const Visits& visits, const Function& function,
                                 View near) {
  const Region& region = search.region();
  const std::optional<Vector> any = visits.first_new(region.domain);
  if (!any) return {};
  Matrix starts = search.starts(4);
  starts.append(one_row(near));
  starts.append(one_row(*any));
  // One knob alone cannot move along an equality, so other legal points must be among the starts.
  Random random(search.seed());
  for (Size i = 0; region.linear && i < repaired_starts; ++i) {
    Vector x(near.begin(), near.end());
    const double part = (i + 1.0) / repaired_starts;
    for (Size knob = 0; knob < x.size(); ++knob) {
      const Axis& axis = region.domain[knob];
      x[knob] = std::lerp(x[knob], std::lerp(axis.lower, axis.upper, random.uniform()), part);
    }
    starts.append(one_row(region.linear->repair(x)));
  }
  const Function unmeasured = [&](View x, Span gradient) {
    return gradient.empty() && visits.at(x).rows ? barred : function(x, gradient);
  };
  const View found = search.minimize(unmeasured, 0, starts);
  if (visits.at(found).rows) return {};
  return Vector(found.begin(), found.end());
}

}  // namespace

Proposal avoid_needless_repeat(Step& step, Proposal proposal) {
  Search& search = step.search;
  const auto is_finite = [](const Axis& axis) { return axis.levels || axis.lower == axis.upper; };
  if (proposal.reason == Reason::repeat || !std::ranges::all_of(search.region().domain, is_finite))
    return proposal;
  const Visits visits(search);
  const Visits::Count count = visits.at(proposal.point);
  if (!count.rows) return proposal;
  const Vector repeat(proposal.point.begin(), proposal.point.end());

  const bool widens = step.plan.local && proposal.reason == Reason::opening;
  const bool opens = widens || needs_design(step);
  Function guide;
  if (widens) {
    guide = [&](View x, Span) { return step.geometry().separation(x, repeat); };
  } else if (!opens && !step.now.pending && is_affordable(search)) {
    guide = loss_of_measuring(search);
  } else {
    guide = [draw = search.models().objective().lasting_draw(search.seed(), 1)](View x, Span to) {
      return draw.whole ? draw.whole(x, to) : draw.groups.evaluate(x, to);
    };
  }
  const std::optional<Vector> fresh = lowest_new(search, visits, guide, repeat);
  if (!fresh) return step.propose(repeat, proposal.reason);

  const bool may_tell = count.values ? next_noise(step.models) > 0 : count.rows < final_failures;
  if (may_tell && !opens && search.elite().count) {
    const Function loss = plus(loss_of_measuring(search), search.infeasibility());
    if (loss(repeat, {}) < loss(*fresh, {})) return step.propose(repeat, proposal.reason);
  }
  return step.propose(*fresh, Reason::untried);
}

}  // namespace quadrabo
