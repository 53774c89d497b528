// All the models of one campaign, and the rows that they learn from.
#pragma once

#include "model/surrogate.hpp"
#include "policy/elite.hpp"

namespace quadrabo {

// How many ranges outside the unit cube the models take points. A learned model stretches its
// features to cover them, and given features hold only on the cube.
inline double model_margin(bool given_features) { return given_features ? 0.05 : 4; }

struct CampaignOptions {
  ModelOptions objective;
  std::vector<Limit> limits;  // one per further reading
  bool has_cost = false;      // of moving the knobs
  // Learning where measurements fail needs every row, which a fixed model does not otherwise keep.
  bool keeps_rows = false;
};

struct Measurements {
  Rows points;  // (n, dim), in or near the unit cube
  Rows values;  // (n, 1 + limits): the objective, to be minimised, first; NaN if not measured
  Rows sds;     // the same shape, or empty; NaN or 0 where none is known
  View failed;  // (n): 1 or 0
};

class Models {
 public:
  explicit Models(CampaignOptions options);

  const CampaignOptions& options() const { return options_; }
  Size dim() const { return objective().dim(); }
  Size size() const { return dropped_ + points_.rows(); }
  Size failures() const { return failures_; }

  // Keeps all of the rows or none. The models take them at the next update().
  void add(const Measurements& rows);
  // If this is interrupted, the next call finishes it.
  void update();

  Surrogate& objective() { return readings_[0].model; }
  const Surrogate& objective() const { return readings_[0].model; }
  Data objective_data() const { return data(readings_[0]); }

  // The points of the best rows that met every limit, and that the models remember.
  Rows elite();
  // Minus the log of the chance of meeting every limit and not failing; empty if that is sure.
  Function hazard() const;

  std::string take_warning();
  Vector snapshot() const;
  // In a new object to which the rows of the snapshot's time have been added, and perhaps more.
  void restore(View snapshot);

 private:
  struct Reading {
    Surrogate model;
    Indices places;
    Vector values, sds;  // the second stays empty until a value has an sd
    Size dropped = 0;
  };

  Data data(const Reading& reading) const;
  Surrogate hazard_model(Limit limit) const;
  double failure_limit() const;
  void drop_rows();

  CampaignOptions options_;
  bool keeps_rows_;
  Matrix points_;
  Size dropped_ = 0, failures_ = 0;
  std::vector<Reading> readings_;  // the objective, the constraints, and after one, failure
  Vector outcomes_;                // per row: 1 if it failed, and -1 if not
  Vector ranks_;                   // per row: the objective if all was met, and else infinity
  Elite elite_;
};

}  // namespace quadrabo
