// The C++ interface of commit 79e002e. This compiles and links only while each header, function
// and struct of that release is there, with the same types and the same layout.
#include <cstddef>
#include <type_traits>

#include "quadrabo/acquisition.hpp"
#include "quadrabo/array.hpp"
#include "quadrabo/domain.hpp"
#include "quadrabo/features.hpp"
#include "quadrabo/group.hpp"
#include "quadrabo/local_search.hpp"
#include "quadrabo/model.hpp"
#include "quadrabo/path.hpp"
#include "quadrabo/posterior.hpp"
#include "quadrabo/quadrabo.h"
#include "quadrabo/quadrabo.hpp"
#include "quadrabo/quadrature.hpp"
#include "quadrabo/runtime.hpp"
#include "quadrabo/search.hpp"
#include "quadrabo/tuner.hpp"
#include "quadrabo/weights.hpp"

using namespace quadrabo;
using Seed = std::uint64_t;
using Features = std::shared_ptr<const FourierFeatures>;

// A struct is kept if its members have these names and types, in this order, and it has no others.
#define KEPT(Struct, Types, ...)                               \
  static_assert(std::is_same_v<decltype([](Struct& item) {     \
                                 auto& [__VA_ARGS__] = item;   \
                                 return types_of(__VA_ARGS__); \
                               }(std::declval<Struct&>())),    \
                               void(*) Types>)
template <class... Members>
auto types_of(Members&...) -> void (*)(Members...) {
  return nullptr;
}

KEPT(Rows, (const double*, Size, Size), data, count, width);
KEPT(Axis, (double, double, std::shared_ptr<const Vector>, double, double, double, double), lower,
     upper, levels, position, weight, charge, growth);
KEPT(FeatureOptions, (Rule, std::optional<double>, std::optional<Size>, Seed, Indices), rule,
     tolerance, nodes, seed, choices);
KEPT(Block, (Group, Rule, Size, Size, Matrix, Vector, double), group, rule, nodes, size,
     frequencies, amplitudes, error_bound);
KEPT(Component, (Indices, Indices), blocks, knobs);
KEPT(Group, (Indices, Vector, double, double), knobs, lengthscales, variance, nu);
KEPT(Effort, (Size, Size, Size), samples, descents, iterations);
KEPT(ModelOptions,
     (Size, Indices, std::vector<Group>, bool, bool, bool, std::optional<double>, Size, Features),
     dim, choices, groups, find_pairs, remainder, warp, noise, memory, features);
KEPT(Draw, (Path, Function), groups, whole);
KEPT(Forecast, (double, double, bool, double), measured, expected, covered, widening);
KEPT(Slopes, (Span, Span), mean, variance);
KEPT(Quadrature, (Vector, Vector), nodes, weights);
KEPT(SearchOptions, (double, Size, bool), tolerance, max_work, thorough);
KEPT(Minimum, (Vector, double, double, bool), x, value, lower_bound, certified);
KEPT(TunerOptions,
     (std::vector<std::pair<double, double>>, Seed, Vector, Vector, Vector, Vector, Size, Features,
      std::optional<double>),
     bounds, seed, x0, move_cost, move_charge, max_step, budget, features, noise);
KEPT(Trial, (Vector, double), x, value);
KEPT(Moments, (double, double), mean, variance);
static_assert(static_cast<int>(Rule::hermite) == 1 && static_cast<int>(Rule::random) == 4);
static_assert(max_features >= 20000 && max_knobs >= 500 && max_quadrature_nodes >= 4096);
static_assert(learned == 0 && noise_floor > 0 && squared_exponential > 1e300);

// Never run. Designated initialisers check the members' names and order, and the calls must link.
void use(Model& model, Tuner& tuner, Rows rows, View view, Span span, Vector& x, Minimum& found) {
  const Group group{.knobs = {0}, .lengthscales = {1}, .variance = 1, .nu = 2.5};
  const FeatureOptions accuracy{
      .rule = Rule::legendre, .tolerance = 1, .nodes = 1, .seed = 1, .choices = {}};
  const Features features = std::make_shared<FourierFeatures>(1, std::vector{group}, accuracy);
  FourierFeatures(1, std::vector{make_block(group, accuracy, 10)}).evaluate(view, span);
  features->evaluate(rows, span), features->pull_back(view, view, span), features->error_bound();
  features->dim(), features->size(), features->blocks(), features->components();

  const Domain domain{
      {.lower = 0, .upper = 1, .levels = {}, .position = 0, .weight = 0, .charge = 0, .growth = 0}};
  domain[0].cost(0), domain[0].slope(0), domain[0].snap(0), domain[0].can_stay();
  domain[0].legal_levels(), move_cost(domain, view), check_domain(domain, 1);

  Posterior posterior(features, 1);
  Path path = posterior.sample(0, 1);
  posterior.update(view, 1), posterior.update(rows, view), posterior.sample(0, 1, path);
  posterior.predict(view, {.mean = span, .variance = span}), posterior.information_gain();
  posterior.predict(rows, span, span, span, span), posterior.features(), posterior.noise();
  Path(features).assign(view), path.evaluate(view, span), path.evaluate(rows, span, span);
  path.evaluate_block(0, view, span), path.amplitude(0, 0), path.features();
  minimize(path, domain, {.tolerance = 1, .max_work = 1, .thorough = true}, found);
  minimize(path, domain), gauss_hermite(1), gauss_legendre(1);

  Weights weights = posterior.weights();
  Weights(1).append(), weights.update(view, 1, 1), weights.update(1, RowSource());
  weights.variance(view, span), weights.add_deviation(view, span), weights.mean(), weights.size();

  model = Model({.dim = 1,
                 .choices = {},
                 .groups = {},
                 .find_pairs = true,
                 .remainder = true,
                 .warp = true,
                 .noise = 1,
                 .memory = 0,
                 .features = features});
  model.dim(), model.size(), model.add(rows, view), model.predict(rows, span, span), model.noise();
  model.latent(view), model.latent_mean(view), model.latent_noise(), model.to_latent(0);
  model.unit(), model.information_gain(), model.feature_count(), model.groups(), model.shares();
  model.forecasts(), model.recent_error(), model.fits(), model.latest(1), model.take_warning();
  model.restore(rows, view, model.snapshot());
  const Function total = sum({lower_confidence_bound(model, 1), log_feasibility(model, 0)});
  minimize(model.draw(0), total, domain, rows, 0), polish(total, domain, x, 1);
  multistart(total, domain, rows, 0, {.samples = 1, .descents = 1, .iterations = 1});

  tuner = Tuner({.bounds = {{0, 1}},
                 .seed = 0,
                 .x0 = {},
                 .move_cost = {},
                 .move_charge = {},
                 .max_step = {},
                 .budget = 0,
                 .features = features,
                 .noise = 1});
  tuner.tell(tuner.ask(), 1), tuner.tell(1), tuner.best();
  const CallScope scope(available_threads(), nullptr);
  version(), instruction_set(), Interrupted().what();
}

int main() {}
