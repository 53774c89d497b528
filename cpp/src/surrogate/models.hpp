// All the models of one campaign, and the rows that they learn from.
#pragma once

#include <map>

#include "surrogate/additive/additive_model.hpp"
#include "surrogate/archive.hpp"
#include "surrogate/elite.hpp"
#include "surrogate/formula.hpp"
#include "surrogate/linear/linear_limits.hpp"
#include "surrogate/local/local_models.hpp"
#include "surrogate/prior/priors.hpp"

namespace quadrabo {

// How many ranges outside the unit cube the models take points. A learned model stretches its
// features to cover them, and given features hold only on the cube.
inline double model_margin(bool given_features) { return given_features ? 0.05 : 4; }

struct CampaignOptions {
  AdditiveOptions objective;
  std::vector<Limit> limits;  // one per further reading
  bool has_cost = false;      // of moving the knobs
  // Learning where measurements fail needs every row, which a fixed model does not otherwise keep.
  bool keeps_rows = false;

  // A goal of several readings has one of these. Each reading is modelled as `objective` says.
  std::optional<Formula> formula;
  Vector references;  // per objective of a trade-off: the worst value that matters, or infinity

  std::optional<LocalOptions> local;  // from the plan, as is the objective's geometry
  std::vector<Source> sources;
};

class Models {
 public:
  explicit Models(CampaignOptions options);

  const CampaignOptions& options() const { return options_; }
  Size dim() const { return objective().dim(); }
  const Geometry& geometry() const { return *objective().options().geometry; }
  Size columns() const { return 1 + options_.limits.size() + parts() - has_tradeoff(); }
  Size size() const { return dropped_ + points_.rows(); }
  // Up to so many rows, the campaign's own models know little.
  Size early_rows() const { return 3 * dim() + 10; }
  Size failures() const { return failures_; }

  // Keeps all of the rows or none. The models take them at the next update().
  void add(const Measurements& rows);
  // Makes room for so many more, so that adding them in parts copies nothing.
  void reserve(Size rows);
  bool keeps_rows() const { return keeps_rows_; }  // after update()
  // If this is interrupted, the next call finishes it.
  void update();

  // From now on, update() leaves the global models' fits to another thread. A finished one takes
  // effect only in adopt_fits(), which says whether any did.
  void fit_in_background();
  bool adopt_fits();
  bool is_fitting() const;  // or holds a fit that is yet to be adopted
  void drop_fits();
  // Before any row: takes the hyperparameters of the models that these replace, until a fit comes.
  void inherit(const Models& other);

  AdditiveModel& objective() { return readings_[0].model; }
  const AdditiveModel& objective() const { return readings_[0].model; }
  Data objective_data() const { return data(readings_[0]); }

  // The model of a column of the measurements. A limit's has no rows while it is not needed.
  const AdditiveModel& column(Size index) const { return readings_.at(index).model; }
  Size count(Size index) const { return data(readings_.at(index)).size(); }  // of its values
  bool has_values(Size index) const { return count(index) > 0; }
  Rows points() const { return points_; }
  View outcomes() const { return outcomes_; }

  // The objectives of a trade-off, or the formula's readings; none for a plain objective.
  Size parts() const;
  Size part_column(Size index) const;
  AdditiveModel& part(Size index) { return readings_[part_column(index)].model; }
  const AdditiveModel& part(Size index) const { return readings_[part_column(index)].model; }
  bool has_tradeoff() const { return !options_.references.empty(); }
  // Of the rows that met every limit, and that the models remember, those on or near the front.
  Indices promising() const;
  // The points that are being measured, for the plans that read them.
  const Matrix& pending() const { return pending_; }
  void set_pending(Rows points);

  // The points of the best rows that met every limit, and that the models remember.
  Rows elite();

  // Null unless the plan has them.
  const LocalModels* local() const { return local_ ? &*local_ : nullptr; }
  const LinearLimits* linear() const { return linear_ ? &*linear_ : nullptr; }
  const Priors* priors() const { return priors_ ? &*priors_ : nullptr; }
  // The model of a column that rests on a source, while that is trusted. Otherwise null. The limits
  // of a safe run never have one.
  const TransferModel* transferred(Size column) const;
  // Whether the limits and failures have local models in place of global ones.
  bool judges_locally() const { return local_ && local_->options().judges(); }
  // Whether the objective is worked out from its readings' models. On a peak it has its own.
  bool composes() const {
    return options_.formula && !(local_ && local_->on_peak()) && !transferred(0);
  }

  // After update(), and before any question: as in LocalModels::set_time.
  void set_time(double time, Size ahead = 0);
  // These are in models_queries.cpp. The limits, but for the linear ones, and that on
  // failures.
  std::vector<Bound> bounds() const;
  // The same for one limit, whose ends may have been loosened.
  Limit limit_of(Size column) const;
  // The chance that a trial at x fails, or 0 if none has.
  double failure_chance(View x) const;
  // The rows that have a measurement which the models do not believe, ascending.
  Indices distrusted() const;
  // The model of a column that knows x best. Null for a limit that is too far off to need one.
  const Surrogate* surrogate(Size column, View x) const;
  // A column's mean and sd, each by that model. Both are NaN where a formula has no value.
  void predict(Size column, Rows points, Span mean, Span sd) const;

  std::string take_warning();
  Vector snapshot() const;
  // In a new object to which the rows of the snapshot's time have been added, and perhaps more.
  void restore(View snapshot);

 private:
  struct Reading {
    AdditiveModel model;
    Indices places;
    Vector values, sds;  // the second stays empty until a value has an sd
    Size dropped = 0;
  };

  Data data(const Reading& reading) const;
  AdditiveModel limit_model(Limit limit) const;
  bool is_limited(Size column) const { return column > 0 && column <= options_.limits.size(); }
  bool is_needed(Size column) const;  // its global model
  bool is_only_local(Size column) const;
  const LinearModel* plane(Size column) const;
  const LocalModel* local_model(Size column, View x, double global_sd) const;
  void predict_globally(Size column, Rows points, Span mean, Span sd) const;
  void predict_formula(Rows points, Span mean, Span sd) const;
  void update_linear();
  bool has_prior(Size column) const;
  void judge_priors();
  void serialize_priors(Serializer& io);
  const Surrogate* own_surrogate(Size column, View x) const;  // which rests on no source
  std::vector<bool> lures() const;                            // per row
  void share_verdicts();
  void set_hidden(Size row, bool hidden);
  void drop_rows();

  CampaignOptions options_;
  bool keeps_rows_, is_unjudged_ = false;
  Matrix points_;
  Size dropped_ = 0, failures_ = 0;
  std::vector<Reading> readings_;  // one per column, and after a failure one for that
  Vector outcomes_;  // per row: 1 if it failed or lacks a part of the goal, and -1 if not
  Vector ranks_;     // per row: the objective if all was met, and else infinity
  Elite elite_;
  Matrix scores_;  // per row of a trade-off: its objectives if all was met, and else NaN
  Archive archive_;
  Matrix pending_;
  std::map<Size, Vector> hidden_;  // the rows whose goal no model sees, and the sds that they had
  std::optional<LocalModels> local_;
  std::optional<LinearLimits> linear_;
  std::optional<Priors> priors_;
  Size judged_ = 0;  // the rows on which the priors have been judged
  std::shared_ptr<Worker> worker_;
};

}  // namespace quadrabo
