// A model may wrongly rule out a choice, and then measure one setting over and over.
#pragma once

#include "policy/choose.hpp"

namespace quadrabo {

// `choice`, or if it has often been measured, the same with one knob at a choice that is new there.
Choice try_other_choice(Search& search, const Situation& now, Choice choice);

}  // namespace quadrabo
