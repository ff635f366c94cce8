// sum_by_tree from reduce.hip, for Oclgrind, which has no shuffles.
kernel void sum_by_tree(global const int* in, global int* out) {
  local int parts[256];
  const uint t = get_local_id(0);
  parts[t] = in[get_global_id(0)];
  for (uint half_way = 128; half_way > 0; half_way /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < half_way) parts[t] += parts[t + half_way];
  }
  if (t == 0) atomic_add(out, parts[0]);
}
