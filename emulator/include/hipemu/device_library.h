// Included ahead of every source that hipemu-cc compiles. It replaces the part of AMD's device
// library that needs hardware which the emulator lacks.
#pragma once
#pragma clang system_header

extern "C" __attribute__((device)) unsigned long __ockl_get_num_groups(unsigned);

/// cooperative_groups::grid_group::sync
extern "C" __attribute__((device)) inline void __ockl_grid_sync() {
  static unsigned arrivals;
  static unsigned rounds;
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  __builtin_amdgcn_s_barrier();
  if (!(__builtin_amdgcn_workitem_id_x() | __builtin_amdgcn_workitem_id_y() |
        __builtin_amdgcn_workitem_id_z())) {
    const auto groups =
        __ockl_get_num_groups(0) * __ockl_get_num_groups(1) * __ockl_get_num_groups(2);
    const unsigned round = __atomic_load_n(&rounds, __ATOMIC_SEQ_CST);
    if (__atomic_add_fetch(&arrivals, 1, __ATOMIC_SEQ_CST) == groups) {
      __atomic_store_n(&arrivals, 0, __ATOMIC_SEQ_CST);
      __atomic_store_n(&rounds, round + 1, __ATOMIC_SEQ_CST);
    }
    while (__atomic_load_n(&rounds, __ATOMIC_SEQ_CST) == round) {
    }
  }
  __builtin_amdgcn_s_barrier();
}
