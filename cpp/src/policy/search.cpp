#include "policy/search.hpp"

#include "policy/terms.hpp"

namespace quadrabo {
namespace {

// Penalties on the squared distance outside the linear constraints. The soft one lets a search
// slide along them, and the stiff one leaves little to repair.
constexpr double soft = 30, stiff = 3e4;
constexpr double highest_price = 1e100;  // so that a sum of prices stays finite

Matrix stacked(Rows upper, Rows lower) {
  Matrix both(0, upper.width);
  both.append(upper);
  both.append(lower);
  return both;
}

Function scaled(double factor, const Function& function) {
  return [factor, &function](View x, Span gradient) {
    Vector own(gradient.size());
    const double value = function(x, own);
    for (Size i = 0; i < own.size(); ++i) gradient[i] += factor * own[i];
    return factor * value;
  };
}

// Whether the search of a draw's groups leaves nothing worth polishing: they are all of it but a
// constant, their features are accurate, and the search's tolerance is lost in the noise.
bool groups_suffice(const Surrogate& model, const Draw& draw) {
  if (!draw.whole) return true;
  const ModelOptions& options = model.options();
  const auto is_smooth = [](const Group& group) { return group.nu == squared_exponential; };
  return !options.remainder && !options.find_pairs && model.latent_noise() > 10 * draw_tolerance &&
         draw.groups.features().blocks().size() == options.groups.size() &&
         std::ranges::all_of(options.groups, is_smooth);
}

}  // namespace

Search::Search(Models& models, const Region& region)
    : models_(models), region_(region), here_(models.dim()), found_{here_} {}

void Search::begin(std::uint64_t seed) {
  check_domain(region_.domain, models_.dim());
  models_.update();
  seed_ = seed;
  hazard_.reset();
  elite_.reset();
  for (Size knob = 0; knob < here_.size(); ++knob) here_[knob] = region_.domain[knob].position;
}

const Function& Search::hazard() { return hazard_ ? *hazard_ : hazard_.emplace(models_.hazard()); }

Rows Search::elite() {
  if (elite_) return *elite_;
  const Rows measured = models_.elite();
  std::vector<std::pair<double, Vector>> ranked;
  for (Size row = 0; row < measured.count; ++row) {
    Vector x(measured[row].begin(), measured[row].end());
    for (Size knob = 0; knob < x.size(); ++knob) {
      const Axis& axis = region_.domain[knob];
      if (axis.lower == axis.upper) x[knob] = axis.lower;  // as a context is
    }
    ranked.emplace_back(models_.objective().latent_mean(x), x);
  }
  std::ranges::sort(ranked);
  elite_.emplace(0, here_.size());
  for (const auto& [mean, x] : ranked) elite_->append(one_row(x));
  return *elite_;
}

Matrix Search::starts(Size count) {
  const Rows best = elite().slice(0, std::min(count, elite().count));
  const bool with_position = best.count == 0 || models_.options().has_cost;
  return stacked(best, one_row(here_).slice(0, with_position));
}

Function Search::penalty() {
  const auto& linear = region_.linear;
  return linear ? plus(hazard(), linear->penalty(stiff, linear->repair(starts(1)[0]))) : hazard();
}

const Domain& Search::priced(double cost_weight) {
  const double factor = region_.placed ? cost_weight / models_.objective().unit() : 0;
  priced_ = region_.domain;
  for (Axis& axis : priced_) {
    axis.weight = std::min(factor * axis.weight, highest_price);
    axis.charge = std::min(factor * axis.charge, highest_price);
  }
  return priced_;
}

View Search::draw(double scale, double cost_weight) {
  const Draw& draw = models_.objective().draw(seed_, scale);
  if (groups_suffice(models_.objective(), draw) && !hazard() && !region_.linear &&
      !region_.exact_cost) {
    // A thorough search branches on whole groups of up to four knobs, which allocates nothing.
    const FourierFeatures& features = draw.groups.features();
    const bool disjoint = !draw.whole && features.components().size() == features.blocks().size();
    quadrabo::minimize(draw.groups, priced(cost_weight), {draw_tolerance, draw_work, disjoint},
                       found_);
    return found_.x;
  }
  const auto method = [&](const Function& extra, const Domain& domain, Rows starts) {
    return quadrabo::minimize(draw, plus(hazard(), extra), domain, starts, seed_);
  };
  return run(method, cost_weight, starts(1));
}

// The sd does not split over groups, so this polishes a draw's global minimum, among others.
View Search::bound(double beta, double cost_weight, const Function& extra) {
  const Matrix from = stacked(starts(3), one_row(draw(std::min(beta, 1.0))));
  return minimize(plus(lower_confidence_bound(models_.objective(), beta), extra), cost_weight,
                  from);
}

View Search::minimize(const Function& function, double cost_weight, Rows starts,
                      const Effort& effort) {
  const auto method = [&](const Function& extra, const Domain& domain, Rows from) {
    return multistart(plus(plus(function, hazard()), extra), domain, from, seed_, effort);
  };
  return run(method, cost_weight, starts);
}

View Search::run(const Method& method, double cost_weight, Rows starts) {
  found_.x = keep_to_linear(method, {}, priced(cost_weight), starts);
  if (!region_.exact_cost || !cost_weight) return found_.x;

  // The approximate cost has found the basin, and the exact one has the last word.
  const double factor = cost_weight / models_.objective().unit();
  for (Size knob = 0; knob < priced_.size(); ++knob) {
    priced_[knob].weight = 0;
    priced_[knob].charge = std::min(factor * region_.charges[knob], highest_price);
  }
  const Matrix from = stacked(one_row(found_.x), one_row(here_));
  return found_.x = keep_to_linear(method, scaled(factor, region_.exact_cost), priced_, from);
}

Vector Search::keep_to_linear(const Method& method, Function extra, const Domain& domain,
                              Rows starts) {
  if (!region_.linear) return method(extra, domain, starts);
  const Linear& linear = *region_.linear;
  // Moving one discrete knob at a time cannot follow a constraint, so first they all slide.
  Domain sliding = domain;
  for (Size knob : linear.knobs) sliding.at(knob).levels = nullptr;
  const Function outside = linear.penalty(soft, linear.repair(starts[0]));
  const Vector near = linear.repair(method(plus(extra, outside), sliding, starts));
  return method(plus(extra, linear.penalty(stiff, near)), domain, stacked(one_row(near), starts));
}

}  // namespace quadrabo
