// Steps and answers for a goal of several readings: a formula of them, or a trade-off between them.
#pragma once

#include "policy/choose.hpp"

namespace quadrabo {

// The minimum of the formula of one draw per reading.
Choice follow_formula(Search& search, const Situation& now);
// The point where the formula is expected to be lowest.
View recommend_by_formula(Search& search);
// The formula's mean and sd at each point. Both are NaN where it has no value.
void predict_formula(const Models& models, Rows points, Span mean, Span sd);

// The point that is expected to add the most hypervolume to the front.
Choice widen_front(Search& search, const Situation& now);
// The lowest weighted sum of the objectives. With no weights, a compromise: the point that by
// itself dominates most of the box around the front.
View recommend_tradeoff(Search& search, View weights);

}  // namespace quadrabo
