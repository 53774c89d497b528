"""Problems like live machines: a given start, narrow peaks, limits and drift."""
