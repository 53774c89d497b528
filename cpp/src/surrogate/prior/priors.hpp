// How far each source can be trusted on each reading, and which model then answers for it.
#pragma once

#include "surrogate/prior/transfer_model.hpp"

namespace quadrabo {

// Per column of the measurements. Null where the source lacks that reading.
using Source = std::vector<std::shared_ptr<const SourceModel>>;

class Priors {
 public:
  // Past these rows the campaign's own models know enough, and the verdicts stay as they are.
  static constexpr Size most_rows = 120;

  Priors(const AdditiveOptions& options, const std::vector<Source>& sources, Size columns);

  // Before update(): compares a new row's value with what the trusted model, and what the
  // campaign's own, expect of it.
  void judge(Size column, View x, double value, double expected);
  void update(Size column, const Data& data);
  void serialize(Serializer& io, const std::function<Data(Size)>& data_of);

  // The model of the source that explains a column best, if it beats having no source, and if it
  // forecasts about as well as the campaign's own models. Otherwise null.
  const TransferModel* trusted(Size column) const;
  // The models of a column that have not been ruled out, the most probable first.
  std::vector<const TransferModel*> credible(Size column) const;
  // Per source, from 0 to 1. It is that of the first column that the source has.
  Vector trust() const;

 private:
  struct Reading {
    std::vector<std::optional<TransferModel>> models;  // per source, and last the one without
    Size rows = 0, fitted = 0;  // that it has been told of, and that the last fit had
    double lag = 0;  // the latest rows' mean log of the trusted model's error over the own models'
  };

  double odds(const Reading& reading, const TransferModel& model) const;  // their log

  std::vector<Reading> readings_;
  Size sources_;
};

}  // namespace quadrabo
