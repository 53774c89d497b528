// The measurements of one reading, borrowed from whoever keeps them.
#pragma once

#include "quadrabo/array.hpp"

namespace quadrabo {

inline Rows one_row(View x) { return {x.data(), 1, x.size()}; }

// Several readings share one table of points, and each has values in only some of its rows.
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
