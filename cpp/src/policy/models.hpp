// All the models of one campaign, and the rows that they learn from.
#pragma once

#include "local/neighbourhood.hpp"
#include "model/surrogate.hpp"
#include "policy/archive.hpp"
#include "policy/elite.hpp"
#include "policy/formula.hpp"
#include "policy/limit_bank.hpp"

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

  // A goal of several readings has one of these. Each reading is modelled as `objective` says.
  std::optional<Formula> formula;
  Vector references;  // per objective of a trade-off: the worst value that matters, or infinity

  std::optional<LiveOptions> live;
};

struct Measurements {
  Rows points;  // (n, dim), in or near the unit cube
  // (n, columns): the objective, to be minimised; the limited readings; and the further objectives,
  // or the formula's readings. NaN if not measured.
  Rows values;
  Rows sds;             // the same shape, or empty; NaN or 0 where none is known
  View failed;          // (n): 1 or 0
  View times, trusted;  // as in Arrivals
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
  // Makes room for so many more, so that adding them in parts copies nothing.
  void reserve(Size rows);
  bool keeps_rows() const { return keeps_rows_; }  // after update()
  // If this is interrupted, the next call finishes it.
  void update();

  // From now on, update() leaves the global models' fits to another thread. A finished one takes
  // effect only in adopt_fits(), which says whether any did. These are in background_models.cpp.
  void fit_in_background();
  bool adopt_fits();
  bool is_fitting() const;  // or holds a fit that is yet to be adopted
  void drop_fits();
  // Before any row: takes the hyperparameters of the models that these replace, until a fit comes.
  void inherit(const Models& other);

  Surrogate& objective() { return readings_[0].model; }
  const Surrogate& objective() const { return readings_[0].model; }
  Data objective_data() const { return data(readings_[0]); }

  // The model of a column of the measurements. A limit's has no rows while it is not needed.
  const Surrogate& column(Size index) const { return readings_.at(index).model; }
  bool has_values(Size index) const { return data(readings_.at(index)).size() > 0; }
  Rows points() const { return points_; }

  // The objectives of a trade-off, or the formula's readings; none for a plain objective.
  Size parts() const;
  Surrogate& part(Size index) { return readings_[part_column(index)].model; }
  const Surrogate& part(Size index) const { return readings_[part_column(index)].model; }
  bool has_tradeoff() const { return !options_.references.empty(); }
  // Of the rows that met every limit, and that the models remember, those on or near the front.
  Indices promising() const;
  // The points that are being measured. Only a trade-off's steps read them, and each adds its own.
  const Matrix& pending() const { return pending_; }
  void set_pending(Rows points);
  void add_pending(View point) { pending_.append(one_row(point)); }

  // The points of the best rows that met every limit, and that the models remember.
  Rows elite();
  // Minus the log of the chance of meeting every limit and not failing; empty if that is sure.
  Function hazard() const;

  // Null unless the campaign has a start, or drifts. The rest is in live_models.cpp.
  const Neighbourhood* near() const { return near_ ? &*near_ : nullptr; }
  // Whether the limits and failures have local models in place of global ones.
  bool judges_locally() const;
  // A column's mean and sd, by the model that knows each point best.
  void predict(Size column, Rows points, double time, Span mean, Span sd) const;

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

  Size columns() const { return 1 + options_.limits.size() + parts() - has_tradeoff(); }
  Size part_column(Size index) const;
  Data data(const Reading& reading) const;
  Surrogate hazard_model(Limit limit) const;
  bool is_needed(Size column) const;
  void update_bank();
  double failure_limit() const;
  Function local_hazard() const;
  void drop_rows();

  CampaignOptions options_;
  bool keeps_rows_;
  Matrix points_;
  Size dropped_ = 0, failures_ = 0;
  std::vector<Reading> readings_;  // one per column, and after a failure one for that
  Vector outcomes_;                // per row: 1 if it failed, and -1 if not
  Vector ranks_;                   // per row: the objective if all was met, and else infinity
  Elite elite_;
  Matrix scores_;  // per row of a trade-off: its objectives if all was met, and else NaN
  Archive archive_;
  Matrix pending_;
  std::optional<Neighbourhood> near_;
  std::optional<LimitBank> bank_;
  std::shared_ptr<Worker> worker_;
};

}  // namespace quadrabo
