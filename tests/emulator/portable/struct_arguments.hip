// Structs by value, with padding, and indexed by a run-time value.
#include "portable.hpp"

struct Table {
  char scale;
  double offset;
  short steps[100];
};

__global__ void look_up(char first, Table table, bool negate, double* out) {
  const int i = thread_index();
  table.steps[3] = static_cast<short>(i);
  const double value = table.offset + (table.steps[(i + first) % 100] * table.scale);
  out[i] = negate ? -value : value;
}

int main() {
  Table table{3, 0.1, {}};
  for (uint32_t i = 0; i < 100; ++i) table.steps[i] = static_cast<short>(mix(i));
  Array<double> out(256);
  look_up<<<2, 128>>>(9, table, true, out);
  out.print("struct_arguments");
  return 0;
}
