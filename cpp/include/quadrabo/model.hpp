// The model that learns as data arrive:
//   warp(value) = constant + groups + remainder + noise.
// Its own units are those of the warped values, which have a spread of about 1.
#pragma once

#include <string>

#include "quadrabo/local_search.hpp"
#include "quadrabo/posterior.hpp"

namespace quadrabo {

inline constexpr Size max_knobs = 500;

// In ModelOptions::groups, a variance that is to be learned. So are empty lengthscales.
inline constexpr double learned = 0;

struct ModelOptions {
  Size dim = 0;
  Indices choices;            // per knob: its number of unordered values, or 0; may be empty
  std::vector<Group> groups;  // empty: one per knob, all learned
  bool find_pairs = true;     // add groups of two knobs where the data call for them
  bool remainder = true;
  bool warp = true;             // may compress high values; off if a noise or variance is given
  std::optional<double> noise;  // sd, in the values' units
  Size memory = 0;              // use about this many of the latest rows; 0: all
  // In place of all that precedes `noise`. With `noise`, nothing is learned.
  std::shared_ptr<const FourierFeatures> features;
};

// A function drawn from a model, in its units.
struct Draw {
  Path groups;     // the part that can be searched globally
  Function whole;  // empty if `groups` is all of it
};

// A measurement, and what the model expected before it saw it.
struct Forecast {
  double measured = 0, expected = 0;
  bool covered = false;  // by the 95% interval
  double widening = 0;   // the factor on the function's variance that would just have covered it
};

class AdditiveModel;

// One thread at a time may use a model.
class QUADRABO_API Model {
 public:
  explicit Model(ModelOptions options);
  ~Model();
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;

  Size dim() const;
  Size size() const;

  // Takes measurements, and refits when that is due. If it is interrupted, the model holds a
  // prefix of them, and size() tells how long.
  void add(Rows points, View values);

  // In the values' units, without the noise.
  void predict(Rows points, Span mean, Span sd) const;
  double noise() const;

  // In the model's units.
  Moments latent(View x, Slopes slopes = {}) const;
  double latent_mean(View x, Span gradient = {}) const;  // adds to `gradient`
  double latent_noise() const;
  double to_latent(double value) const;
  double unit() const;  // value per model unit, at the low end
  double information_gain() const;
  Size feature_count() const;

  // mean + scale * (draw - mean). The remainder takes part by its conditional mean.
  Draw draw(std::uint64_t seed, double scale = 1);

  // What was learned. Lengthscales are fractions of a knob's range, and variances in model units.
  std::vector<Group> groups() const;
  // Each group's part in the variance of the mean over the unit cube, and last the remainder's.
  Vector shares() const;
  std::vector<Forecast> forecasts() const;  // the latest, oldest first
  double recent_error() const;              // the mean square of the last 30, in the model's units
  Size fits() const;
  // Up to `count` of the latest points and values; none if the model is fixed and keeps none.
  std::pair<Rows, View> latest(Size count) const;
  std::string take_warning();  // why the last fit fell back, once; else empty

  // What was learned, as numbers. With the same rows, restore() continues bit for bit.
  Vector snapshot() const;
  void restore(Rows points, View values, View snapshot);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  friend const AdditiveModel& additive_of(const Model& model);
};

}  // namespace quadrabo
