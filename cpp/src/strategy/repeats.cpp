// Where the region has finitely many points: which new one is worth most, and whether a repeat is
// worth more.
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
constexpr Size rows_before_margin = 12, steps_between_margins = 2;
constexpr double exploring_margin = 1;  // in the model's units
constexpr Size repaired_starts = 12;
constexpr Size most_believed = 96,
               most_avoided = 24;  // pending points that count as measured, the latest ones

// The measured points that lie in a region.
class Visits {
 public:
  struct Count {
    Size rows = 0, values = 0;
    double first_value = 0;
  };

  explicit Visits(const Search& search)
      : geometry_(search.models().geometry()),
        whole_(search.region().without_step_limits().domain) {
    const Models& models = search.models();
    const Size memory = models.options().objective.memory, size = models.points().count;
    const Size first = size - std::min(size, memory ? memory : recalled_rows);
    const auto places = models.objective_data().places;
    auto place = std::ranges::lower_bound(places, first);
    for (Size row = first; row < size; ++row) {
      const bool has_value = place != places.end() && *place == row;
      const double value = has_value ? models.objective_data().values[place - places.begin()] : 0;
      place += has_value;
      if (const Vector key = on_levels(models.points()[row]); !key.empty()) {
        Count& count = counts_[key];
        if (has_value && count.values) ++(value == count.first_value ? alike_ : unlike_);
        if (!count.values) count.first_value = value;
        ++count.rows, count.values += has_value;
      }
    }
    for (Size row = 0; row < models.pending().rows(); ++row) {
      if (const Vector key = on_levels(models.pending()[row]); !key.empty()) ++counts_[key].rows;
    }
  }

  // Whether there are repeats, and each gave the same value to the last digit.
  bool shows_no_noise() const { return alike_ && !unlike_; }

  Count at(View x) const {
    const auto found = counts_.find(on_levels(x));
    return found == counts_.end() ? Count{} : found->second;
  }

  // Some point of the region that has not been measured.
  std::optional<Vector> any_new(const Region& region, View near) const {
    if (region.is_restricted()) return region.unused(near, [&](View x) { return at(x).rows > 0; });
    Vector found;
    const auto is_new = [&](View x) { return found.assign(x.begin(), x.end()), !at(x).rows; };
    return any_point(region.domain, is_new) ? std::optional(found) : std::nullopt;
  }

 private:
  Vector on_levels(View x) const {  // empty if it is not near them
    Vector key(x.size());
    for (Size knob = 0; knob < x.size(); ++knob) {
      key[knob] = whole_[knob].snap(x[knob]);
      if (geometry_.gap(knob, key[knob], x[knob]) > read_back_gap) return {};
      if (whole_[knob].is_periodic()) key[knob] = std::fmod(std::round(1e9 * (key[knob] + 2)), 1e9);
    }
    return key;
  }

  const Geometry& geometry_;
  Domain whole_;
  Size alike_ = 0, unlike_ = 0;  // repeats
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
Function loss_of_measuring(Search& search, const Surrogate& model, double margin = 0) {
  double best = model.latent_mean(search.elite()[0]);
  for (Size row = 0; row < search.models().pending().rows(); ++row) {
    best = std::min(best, model.latent_mean(search.models().pending()[row]));
  }
  return log_improvement(model, best - margin, next_noise(search.models()));
}

// Whether measuring a point again may tell more.
bool may_tell(const Models& models, const Visits& visits, View x) {
  const Visits::Count count = visits.at(x);
  if (!count.values) return count.rows < final_failures;
  return next_noise(models) > 0 && (models.objective().options().noise || !visits.shows_no_noise());
}

bool is_affordable(Search& search) {
  return search.models().objective().feature_count() <= most_features && search.elite().count;
}

// The lowest point of a function among those that are not measured, if one is found.
std::optional<Vector> lowest_new(Search& search, const Visits& visits, const Function& function,
                                 View near) {
  const Region& region = search.region();
  const std::optional<Vector> any = visits.any_new(region, near);
  if (!any) return {};
  Matrix starts = stacked(one_row(near), search.starts(4));
  starts.append(one_row(*any));
  // One knob alone cannot move along an equality, so other legal points must be among the starts.
  Random random(search.seed());
  for (Size i = 0; region.linear && !region.candidates && i < repaired_starts; ++i) {
    Vector x(near.begin(), near.end());
    const double part = (i + 1.0) / repaired_starts;
    for (Size knob = 0; knob < x.size(); ++knob) {
      const Axis& axis = region.domain[knob];
      x[knob] = std::lerp(x[knob], std::lerp(axis.lower, axis.upper, random.uniform()), part);
    }
    starts.append(one_row(region.linear->repair(x)));
  }
  // Among candidates only the lowest matters, so the others need not be looked up.
  const bool only_lowest = region.candidates && !search.infeasibility();
  double least = HUGE_VAL;
  const Function unmeasured = [&](View x, Span gradient) {
    const double value = function(x, gradient);
    if (!gradient.empty() || (only_lowest && value > least)) return value;
    if (visits.at(x).rows) return barred;
    least = std::min(least, value);
    return value;
  };
  const View found = search.minimize(unmeasured, 0, starts);
  if (visits.at(found).rows) return {};
  return Vector(found.begin(), found.end());
}

}  // namespace

std::optional<Proposal> greatest_improvement(Step& step) {
  Search& search = step.search;
  if (!is_affordable(search)) return {};
  const Rows pending = step.models.pending();
  const Size believed = std::min(pending.count, most_believed);
  std::optional<AdditiveModel> expecting;
  if (believed) {
    expecting =
        step.models.objective().expecting(pending.slice(pending.count - believed, believed));
  }
  // A run that has found a good setting would go on to collect tiny gains from knobs that hardly
  // matter. So a share of the steps counts only the gains beyond a margin.
  const bool has_rested =
      !std::ranges::count(std::span(step.now.latest).first(steps_between_margins), Reason::search);
  const bool explores = step.models.size() >= rows_before_margin && has_rested;
  const Reason reason = explores ? Reason::search : Reason::improvement;
  const Function loss = loss_of_measuring(search, expecting ? *expecting : step.models.objective(),
                                          explores * exploring_margin);
  if (!search.region().is_finite()) {
    return Proposal{search.minimize(loss, 0, search.starts(4)), reason};
  }
  const Visits visits(search);
  const Vector best = search.region().legal(search.elite()[0]);
  const std::optional<Vector> fresh = lowest_new(search, visits, loss, best);
  if (!fresh) return {};
  const Function total = plus(loss, search.infeasibility());
  const bool repeats = may_tell(step.models, visits, best) && total(best, {}) < total(*fresh, {});
  return step.propose(repeats ? best : *fresh, reason);
}

std::optional<Vector> improve_on(Step& step, const Surrogate& model, View near) {
  Search& search = step.search;
  double best = search.elite().count ? HUGE_VAL : model.latent_mean(near);
  for (Size row = 0; row < search.elite().count; ++row) {
    best = std::min(best, model.latent_mean(search.elite()[row]));
  }
  // Each point that is being measured makes those like it worth less.
  std::vector<Function> terms{log_improvement(model, best, model.latent_noise())};
  const Rows pending = step.models.pending();
  for (Size row = pending.count - std::min(pending.count, most_avoided); row < pending.count;
       ++row) {
    terms.push_back([&, other = pending[row]](View x, Span) {
      return -std::log1p(-0.99 *
                         std::exp(-square(step.geometry().separation(x, other)) * 8 / x.size()));
    });
  }
  return lowest_new(search, Visits(search), sum(terms), search.region().legal(near));
}

Proposal avoid_needless_repeat(Step& step, Proposal proposal) {
  Search& search = step.search;
  const bool is_weighed =
      proposal.reason == Reason::repeat || proposal.reason == Reason::improvement;
  if (is_weighed || !search.region().is_finite()) return proposal;
  const Visits visits(search);
  if (!visits.at(proposal.point).rows) return proposal;
  const Vector repeat(proposal.point.begin(), proposal.point.end());

  const bool widens = step.plan.local && proposal.reason == Reason::opening;
  const bool opens = widens || needs_design(step);
  Function guide;
  if (widens) {
    guide = [&](View x, Span) { return step.geometry().separation(x, repeat); };
  } else if (!opens && !step.now.pending && is_affordable(search)) {
    guide = loss_of_measuring(search, step.models.objective());
  } else {
    guide = [draw = search.models().objective().lasting_draw(search.seed(), 1)](View x, Span to) {
      return draw.whole ? draw.whole(x, to) : draw.groups.evaluate(x, to);
    };
  }
  const std::optional<Vector> fresh = lowest_new(search, visits, guide, repeat);
  if (!fresh) return step.propose(repeat, proposal.reason);

  if (may_tell(step.models, visits, repeat) && !opens && search.elite().count) {
    const Function loss =
        plus(loss_of_measuring(search, step.models.objective()), search.infeasibility());
    if (loss(repeat, {}) < loss(*fresh, {})) return step.propose(repeat, proposal.reason);
  }
  return step.propose(*fresh, Reason::untried);
}

}  // namespace quadrabo
