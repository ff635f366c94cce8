// Eigen arrays of fp32 as views of the other formats. For the references' own source files.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>

#include "reference/arithmetic.hpp"

namespace reference {

using Row = Eigen::Array<float, 1, Eigen::Dynamic>;
using Rows = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Array>
auto values_of(Array& array) {
  return std::span(array.data(), array.size());
}

/// Fills `row` from row `index` of a matrix of the same width.
inline void load_row(Format format, const void* matrix, std::int64_t index, Row& row) {
  load(format, matrix, index * row.size(), values_of(row));
}

inline void store_row(Format format, const Row& row, void* matrix, std::int64_t index) {
  store(format, values_of(row), matrix, index * row.size());
}

/// For products and partial sums, which a target's declared accumulator holds in `format`'s place.
template <class Array>
void round_all(Format format, Array& array) {
  hold(format, values_of(array));
}

inline float rounded(Format format, float value) {
  hold(format, {&value, 1});
  return value;
}

}  // namespace reference
