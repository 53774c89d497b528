// Where every knob has finitely many values: whether to measure a point again, or a new one.
#pragma once

#include "policy/choose.hpp"

namespace quadrabo {

// Whether the default policy weighs repeats in this campaign and region. It does not where staying
// put saves a cost, where old measurements go out of date, or where only checked points are safe.
bool weighs_repeats(const Search& search, const Situation& now);

// `choice`, unless it has been measured and a new point is worth more.
Choice avoid_needless_repeat(Search& search, const Situation& now, Choice choice);

}  // namespace quadrabo
