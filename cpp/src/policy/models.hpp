// All the models of one campaign, and the rows that they learn from.
#pragma once

#include "model/surrogate.hpp"
#include "policy/elite.hpp"

namespace quadrabo {

// The models take points this far outside the unit cube.
inline constexpr double model_margin = 0.05;

struct CampaignOptions {
  ModelOptions objective;
  Size constraints = 0;   // further readings, each of which must stay at or below 0
  bool has_cost = false;  // of moving the knobs
  // Learning where measurements fail needs every row, which a fixed model does not otherwise keep.
  bool keeps_rows = false;
};

struct Measurements {
  Rows points;  // (n, dim), in or near the unit cube
  Rows values;  // (n, 1 + constraints): the objective, to be minimised, first; NaN if not measured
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

  // The points of the best rows that met every constraint, and that the models remember.
  Rows elite();
  // Minus the log of the chance of meeting every constraint and not failing; empty if that is sure.
  Function hazard() const;

  std::string take_warning();
  Vector snapshot() const;
  // In a new object to which the rows of the snapshot's time have been added, and perhaps more.
  void restore(View snapshot);

 private:
  struct Reading {
    Surrogate model;
    Indices places;
    Vector values;
    Size dropped = 0;
  };

  Data data(const Reading& reading) const;
  Surrogate hazard_model() const;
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
