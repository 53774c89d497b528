// What one core of this machine can stream, as a yardstick for the update and the draw.
#pragma once

#include <cstddef>

enum class Access { read, rewrite };

// The best of several timings of one plain pass over an array of `count` doubles.
double seconds_per_pass(std::size_t count, Access access);
