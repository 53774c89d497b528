// Measurements, borrowed from whoever keeps them.
#pragma once

#include "region/region.hpp"

namespace quadrabo {

// What a reading must keep to, ends included.
struct Limit {
  double low = -HUGE_VAL, high = HUGE_VAL;

  bool holds(double value) const { return low <= value && value <= high; }

  // A flag or a count may sit right on an end and be safe, which no smooth model can be sure of.
  // Such an end moves out, halfway to the nearest value beyond it, or else by half a unit.
  Limit loosened(View values) const {
    const auto room = [&](double end, double side) {
      bool is_met = false;
      double gap = HUGE_VAL;
      for (const double value : values) {
        is_met |= value == end;
        if (side * (value - end) > 0) gap = std::min(gap, side * (value - end));
      }
      return is_met ? (gap < HUGE_VAL ? gap : 1) / 2 : 0;
    };
    return {low - room(low, -1), high + room(high, 1)};
  }
};

struct Measurements {
  Rows points;  // (n, dim), in or near the unit cube
  // (n, columns): the objective, to be minimised; the limited readings; and the further objectives,
  // or the formula's readings. NaN if not measured.
  Rows values;
  Rows sds;      // the same shape, or empty; NaN or 0 where none is known
  View failed;   // (n): 1 or 0
  View times;    // (n), or empty unless the drift is by time
  View trusted;  // (n): 1 where the models had judged the setting safe; empty if that is all
};

// Those of one reading. Several readings share one table of points, and each has values in only
// some of its rows.
struct Data {
  Rows table;                    // (any, dim)
  std::span<const Size> places;  // (n): each value's row in the table; empty if they are alike
  View values;                   // (n)
  View sds;                      // (n): what is known of each value's noise; empty if nothing is
  Size dropped = 0;              // earlier rows, which count in the numbering but are gone

  Size size() const { return dropped + values.size(); }
  double value(Size row) const { return values[row - dropped]; }
  double sd(Size row) const { return sds.empty() ? 0 : sds[row - dropped]; }
  Size place(Size row) const { return places.empty() ? row - dropped : places[row - dropped]; }
  View point(Size row) const { return table[place(row)]; }
  // The same without the rows from `end` on.
  Data first(Size end) const {
    Data head = *this;
    head.values = values.first(end - dropped);
    return head;
  }
};

}  // namespace quadrabo
