#include "acquisition/search.hpp"

#include "acquisition/safe_set.hpp"
#include "acquisition/terms.hpp"
#include "base/parallel.hpp"

namespace quadrabo {
namespace {

// The candidates that one search scores: as many as this work pays for, within these limits.
constexpr double scoring_work = 6e7, fewest_scored = 256, most_scored = 4096;
constexpr Size polished_choices = 32;
constexpr double features_at_full_effort = 256;

// Whether the search of a draw's groups leaves nothing worth polishing: they are all of it but a
// constant, their features are accurate, and the search's tolerance is lost in the noise.
bool groups_suffice(const AdditiveModel& model, const Draw& draw) {
  if (!draw.whole) return true;
  const AdditiveOptions& options = model.options();
  const auto is_smooth = [](const Group& group) { return group.nu == squared_exponential; };
  return !options.remainder && !options.find_pairs && model.latent_noise() > 10 * draw_tolerance &&
         draw.groups.features().blocks().size() == options.groups.size() &&
         std::ranges::all_of(options.groups, is_smooth);
}

// A polish tries only some of many levels, as suits those that are in order. This tries every value
// of a large choice, and says whether x has changed.
bool sweep_choices(const Function& function, const Geometry& geometry, const Domain& domain,
                   Vector& x) {
  const Vector before = x;
  for (Size knob = 0; knob < x.size(); ++knob) {
    if (geometry[knob].choices <= polished_choices) continue;
    std::pair best(HUGE_VAL, x[knob]);
    for (const double level : domain[knob].legal_levels()) {
      check_interrupt();
      x[knob] = level;
      best = std::min(best, {function(x, {}) + move_cost(domain, x), level});
    }
    x[knob] = best.second;
  }
  return x != before;
}

}  // namespace

Search::Search(Models& models, const Region& region)
    : models_(models), region_(region), here_(models.dim()), found_{here_} {}

void Search::begin(std::uint64_t seed, double time, Size ahead) {
  check_domain(region_.domain, models_.dim());
  models_.update();
  models_.set_time(time, ahead);
  seed_ = seed;
  infeasibility_.reset();
  elite_.reset();
  for (Size knob = 0; knob < here_.size(); ++knob) here_[knob] = region_.domain[knob].position;
}

Search Search::within(const Region& region) const {
  Search other(models_, region);
  other.seed_ = seed_, other.here_ = here_;
  return other;
}

View Search::keep(View point) {
  if (point.data() != found_.x.data()) std::ranges::copy(point, found_.x.begin());
  return found_.x;
}

const Function& Search::infeasibility() {
  if (infeasibility_) return *infeasibility_;
  if (models_.judges_locally()) {
    if (models_.local()->window().empty()) return infeasibility_.emplace();
    return infeasibility_.emplace(std::bind_front(&SafeSet::penalty, SafeSet(*models_.local())));
  }
  std::vector<Function> terms;
  if (models_.linear()) terms.push_back(models_.linear()->infeasibility());
  for (const Bound& bound : models_.bounds()) terms.push_back(log_feasibility(bound));
  return infeasibility_.emplace(terms.empty() ? Function() : sum(std::move(terms)));
}

Rows Search::elite() {
  if (elite_) return *elite_;
  const Rows measured = models_.elite();
  Matrix points(0, here_.size());
  points.append(measured);
  for (Size row = 0; row < measured.count; ++row) {
    for (Size knob = 0; knob < here_.size(); ++knob) {
      const Axis& axis = region_.domain[knob];
      if (axis.lower == axis.upper) points[row][knob] = axis.lower;  // as a context is
    }
  }
  std::vector<std::pair<double, Size>> ranked;
  for (const double mean : models_.objective().latent_means(points)) {
    ranked.emplace_back(mean, ranked.size());
  }
  std::ranges::sort(ranked);
  elite_.emplace(0, here_.size());
  for (const auto& [mean, row] : ranked) elite_->append(one_row(points[row]));
  return *elite_;
}

Matrix Search::starts(Size count) {
  const Rows best = elite().slice(0, std::min(count, elite().count));
  const bool with_position = best.count == 0 || models_.options().has_cost;
  return stacked(best, one_row(here_).slice(0, with_position));
}

Function Search::penalty() {
  if (!region_.linear && !region_.rules) return infeasibility();
  return plus(infeasibility(), region_.outside(stiff_constraints, starts(1)[0]));
}

const Domain& Search::priced(double cost_weight) {
  region_.price(cost_weight / models_.objective().unit(), priced_);
  return priced_;
}

double Search::effort_share() const {
  double features = models_.objective().feature_count();
  for (Size j = 0; j < models_.parts(); ++j) {
    features = std::max<double>(features, models_.part(j).feature_count());
  }
  return square(features_at_full_effort / std::max(features, features_at_full_effort));
}

Effort Search::step_effort() const {
  const double share = effort_share();
  return {Size(square(share) * full_effort.samples),
          std::max<Size>(std::lround(share * full_effort.descents), 1)};
}

View Search::draw(double scale, double cost_weight) {
  const Draw& draw = models_.objective().draw(seed_, scale);
  if (region_.is_restricted()) {
    const Function whole = [&](View x, Span to) {
      return draw.whole ? draw.whole(x, to) : draw.groups.evaluate(x, to);
    };
    const Vector free =
        quadrabo::minimize(draw.groups, priced(cost_weight), {draw_tolerance, draw_work, false}).x;
    return minimize(whole, cost_weight, stacked(one_row(free), starts(2)), {64, 2});
  }
  if (groups_suffice(models_.objective(), draw) && !infeasibility() && !region_.linear &&
      !region_.exact_cost) {
    // A thorough search branches on whole groups of up to four knobs, which allocates nothing.
    const FourierFeatures& features = draw.groups.features();
    const bool disjoint = !draw.whole && features.components().size() == features.blocks().size();
    quadrabo::minimize(draw.groups, priced(cost_weight), {draw_tolerance, draw_work, disjoint},
                       found_);
    return found_.x;
  }
  const auto method = [&](const Function& extra, const Domain& domain, Rows starts) {
    return quadrabo::minimize(draw, plus(infeasibility(), extra), domain, starts, seed_);
  };
  return run(method, {}, cost_weight, starts(1));
}

// The sd does not split over groups, so this polishes a draw's global minimum, among others.
View Search::bound(double beta, double cost_weight, const Function& extra) {
  const Matrix from = stacked(starts(3), one_row(draw(std::min(beta, 1.0))));
  return minimize(plus(lower_confidence_bound(models_.objective(), beta), extra), cost_weight, from,
                  step_effort());
}

View Search::minimize(const Function& function, double cost_weight, Rows starts,
                      const Effort& effort) {
  const Function total = region_.at_rest(plus(function, infeasibility()));
  const auto method = [&](const Function& extra, const Domain& domain, Rows from) {
    const Function whole = plus(total, extra);
    Vector x = multistart(whole, domain, from, seed_, effort);
    if (sweep_choices(whole, models_.geometry(), domain, x))
      polish(whole, domain, x, effort.iterations);
    return x;
  };
  return run(method, total, cost_weight, starts);
}

View Search::run(const Region::Method& method, const Function& function, double cost_weight,
                 Rows starts) {
  const double features = models_.objective().feature_count();
  const double affordable = scoring_work / (features * (features + 8 * models_.dim()) + 1);
  const Size evaluations = std::clamp<double>(affordable, fewest_scored, most_scored);
  return keep(region_.minimize(method, {function, seed_, evaluations},
                               cost_weight / models_.objective().unit(), starts));
}

}  // namespace quadrabo
