#include "tuner/chooser.hpp"

#include <cmath>

#include "policy/scout.hpp"
#include "quadrabo/acquisition.hpp"
#include "quadrabo/search.hpp"

namespace quadrabo {
namespace {

class LearnedChooser final : public Chooser {
 public:
  explicit LearnedChooser(const TunerOptions& options)
      : model_(
            {.dim = options.bounds.size(), .noise = options.noise, .features = options.features}),
        successes_(0, model_.dim()) {}

  void add(View point, double value) override {
    const Rows row{point.data(), 1, point.size()};
    const bool failed = !std::isfinite(value);
    if (!failed) model_.add(row, {&value, 1});
    if (failed && !hazard_) {
      Model hazard({.dim = model_.dim(), .warp = false});
      hazard.add(successes_, Vector(successes_.rows(), -1));
      hazard_ = std::move(hazard);
      successes_ = {};
    }
    if (hazard_) {
      hazard_->add(row, Vector{failed ? 1.0 : -1.0});
    } else {
      successes_.append(row);
    }
  }

  double unit() const override { return model_.unit(); }
  double recent_error() const override { return model_.recent_error(); }

  View thompson(std::uint64_t seed, double scale, const Domain& domain, Rows starts) override {
    return point_ = minimize(model_.draw(seed, scale), penalty(), domain, starts, seed);
  }

  // The sd does not split over groups, so this polishes a draw's global minimum, among others.
  View bound(std::uint64_t seed, double beta, const Domain& domain, Rows starts) override {
    Domain free = domain;
    for (Axis& axis : free) axis.weight = axis.charge = 0;
    const View drawn = thompson(seed, std::min(beta, 1.0), free, starts);
    Matrix candidates(0, drawn.size());
    candidates.append(starts);
    candidates.append({drawn.data(), 1, drawn.size()});
    const Function term = lower_confidence_bound(model_, beta);
    return point_ = multistart(hazard_ ? sum({term, penalty()}) : term, domain, candidates, seed);
  }

  View scout(std::uint64_t seed, const Plan& plan, const Domain& domain, Rows starts) override {
    return point_ =
               quadrabo::scout(model_, plan, penalty(), domain, starts, seed).value_or(Vector());
  }

 private:
  Function penalty() const { return hazard_ ? log_feasibility(*hazard_, 0) : Function(); }

  Model model_;
  std::optional<Model> hazard_;  // of failing (1) or not (-1), from the first failure on
  Matrix successes_;             // until then
  Vector point_;
};

// Keeps no rows, as a Model does, so nothing grows.
class FixedChooser final : public Chooser {
 public:
  explicit FixedChooser(const TunerOptions& options)
      : posterior_(options.features, *options.noise), path_(options.features) {
    const auto& blocks = options.features->blocks();
    double variance = 0;
    for (const Block& block : blocks) variance += block.group.variance;
    // A thorough search branches on whole groups of up to four knobs, which allocates nothing.
    const bool disjoint = options.features->components().size() == blocks.size();
    search_ = {1e-4 * std::sqrt(variance), 2000000, disjoint};
  }

  void add(View point, double value) override {
    if (std::isfinite(value)) posterior_.update(point, value);
  }

  double unit() const override { return 1; }

  View thompson(std::uint64_t seed, double scale, const Domain& domain, Rows) override {
    const CallScope one_thread(1);  // another thread would have buffers of its own to grow
    posterior_.sample(seed, scale, path_);
    minimize(path_, domain, search_, found_);
    return found_.x;
  }

  // A local search allocates, so a draw stands in for the bound.
  View bound(std::uint64_t seed, double beta, const Domain& domain, Rows starts) override {
    return thompson(seed, std::min(beta, 1.0), domain, starts);
  }

 private:
  Posterior posterior_;
  Path path_;
  SearchOptions search_;
  Minimum found_;
};

}  // namespace

std::unique_ptr<Chooser> make_chooser(const TunerOptions& options) {
  if (has_fixed_model(options)) return std::make_unique<FixedChooser>(options);
  return std::make_unique<LearnedChooser>(options);
}

}  // namespace quadrabo
