// What a Tuner needs of a model. Points are in the unit cube, and values in the user's units.
#pragma once

#include "policy/auto_policy.hpp"
#include "quadrabo/domain.hpp"
#include "quadrabo/tuner.hpp"

namespace quadrabo {

class Chooser {
 public:
  virtual ~Chooser() = default;

  // A value that is not finite is a failed measurement.
  virtual void add(View point, double value) = 0;

  // The change in value that one unit of a draw stands for.
  virtual double unit() const = 0;

  // See Model. A fixed model is taken on trust.
  virtual double recent_error() const { return 0; }

  // The minimum of a draw plus the domain's cost. Valid until the next call.
  virtual View thompson(std::uint64_t seed, double scale, const Domain& domain, Rows starts) = 0;

  // The same for mean - beta * sd, which jitters less from step to step than draws do.
  virtual View bound(std::uint64_t seed, double beta, const Domain& domain, Rows starts) = 0;

  // See model/scout.hpp. Empty if there is no such point.
  virtual View scout(std::uint64_t, const Plan&, const Domain&, Rows) { return {}; }
};

std::unique_ptr<Chooser> make_chooser(const TunerOptions& options);

inline bool has_fixed_model(const TunerOptions& options) {
  return options.features && options.noise;
}

}  // namespace quadrabo
