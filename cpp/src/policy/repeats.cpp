#include "policy/repeats.hpp"

#include <algorithm>
#include <map>

#include "base/random.hpp"
#include "policy/opening.hpp"
#include "policy/terms.hpp"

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

  explicit Visits(const Search& search) : whole_(search.region().domain) {
    for (Axis& axis : whole_) {
      if (axis.levels) axis.lower = axis.levels->front(), axis.upper = axis.levels->back();
    }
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
  const Surrogate& model = models.objective();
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

Choice kept(Search& search, View point, const char* reason) {
  std::ranges::copy(point, search.scratch().begin());
  return {search.scratch(), reason};
}

}  // namespace

bool weighs_repeats(const Search& search, const Situation& now) {
  const Models& models = search.models();
  const CampaignOptions& options = models.options();
  const bool live = options.live && (options.live->safe || options.live->drift != Drift::none);
  const auto is_finite = [](const Axis& axis) { return axis.levels || axis.lower == axis.upper; };
  return !(now.allocates_none || options.has_cost || live || models.parts() ||
           models.objective().is_fixed()) &&
         std::ranges::all_of(search.region().domain, is_finite);
}

Choice avoid_needless_repeat(Search& search, const Situation& now, Choice choice) {
  const Visits visits(search);
  const Visits::Count count = visits.at(choice.point);
  if (!count.rows) return choice;
  const Vector repeat(choice.point.begin(), choice.point.end());
  Surrogate& model = search.models().objective();

  const bool opens = is_opening(search.models(), now);
  Function guide;
  if (!opens && !now.pending && is_affordable(search)) {
    guide = loss_of_measuring(search);
  } else {
    guide = [draw = model.lasting_draw(search.seed(), 1)](View x, Span gradient) {
      return draw.whole ? draw.whole(x, gradient) : draw.groups.evaluate(x, gradient);
    };
  }
  const std::optional<Vector> fresh = lowest_new(search, visits, guide, repeat);
  if (!fresh) return kept(search, repeat, choice.reason);

  const bool may_tell =
      count.values ? next_noise(search.models()) > 0 : count.rows < final_failures;
  if (may_tell && !opens && search.elite().count) {
    const Function loss = plus(loss_of_measuring(search), search.models().hazard());
    if (loss(repeat, {}) < loss(*fresh, {})) return kept(search, repeat, choice.reason);
  }
  return kept(search, *fresh, "untried");
}

}  // namespace quadrabo
