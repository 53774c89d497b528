// The local models of one reading. They differ in their links, and the likelihood chooses.
#pragma once

#include <algorithm>

#include "surrogate/local/local_model.hpp"

namespace quadrabo {

class LocalReading {
 public:
  explicit LocalReading(LocalModel plain) : models_{std::move(plain)} {}

  const LocalModel& best() const { return models_[lead_]; }
  // Those that the rows do not tell from the best.
  std::vector<const LocalModel*> credible() const;
  bool has_floor() const { return models_.size() > 1; }
  double floor() const { return models_[1].link().origin; }
  // Adds a rival in which the reading falls to a floor. The next update must be a fit.
  void add_floor(Link link);

  void let_drift() { std::ranges::for_each(models_, &LocalModel::let_drift); }
  void set_instant(Instant when);
  void update(const Window& window, const Indices& kept);
  // `expected` gives the prior for each link.
  void fit(const Window& window, const Indices& kept, View centre,
           const std::function<Expectation(const Link&)>& expected);
  void serialize(Serializer& io, const Window& window);

 private:
  bool is_cautious() const { return models_[0].is_cautious(); }
  bool is_used(Size index) const;

  std::vector<LocalModel> models_;
  Size lead_ = 0;
  double advantage_ = 0;  // of the lead over its rival, in log density
  Size fits_alone_ = 0;   // since the rival was last fitted
};

}  // namespace quadrabo
