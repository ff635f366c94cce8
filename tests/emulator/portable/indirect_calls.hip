// Function pointers and virtual functions that differ by lane.
#include "portable.hpp"

__device__ int twice(int x) { return 2 * x; }
__device__ int square(int x) { return x * x; }
__device__ int negate(int x) { return -x; }
__device__ int (*functions[3])(int) = {twice, square, negate};

struct Shape {
  __device__ virtual int area(int side) const { return side * side; }
};
struct Triangle : Shape {
  __device__ int area(int side) const override { return side * side / 2; }
};

__global__ void dispatch(int* out) {
  const int i = thread_index();
  const Shape box;
  const Triangle triangle;
  const Shape& shape = mix(i) % 2 ? box : triangle;
  out[i] = functions[mix(~i) % 3](i) + shape.area(i);
}

int main() {
  Array<int> out(256);
  dispatch<<<2, 128>>>(out);
  out.print("indirect_calls");
  return 0;
}
