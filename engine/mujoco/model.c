// Making an mjModel from MJB bytes.

#define _GNU_SOURCE
#define SHIM_INTERNAL
#include "shim.h"

#include <sys/mman.h>

static _Thread_local int making_model;

// MuJoCo's own allocator, but a large model asks for huge pages: filling
// small ones is most of the time that it takes to load.
void* shim_allocate(size_t size) {
  enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };
  size_t unit = making_model && size > 2 * HUGE_PAGE ? HUGE_PAGE : ALIGNMENT;
  void* memory = size ? aligned_alloc(unit, (size + unit - 1) / unit * unit) : NULL;
#ifdef MADV_HUGEPAGE
  if (memory && unit == HUGE_PAGE) madvise(memory, size / unit * unit, MADV_HUGEPAGE);
#endif
  return memory;
}

static int any_nonzero(const mjtNum* values, mjtSize count) {
  for (mjtSize i = 0; i < count; i++) {
    if (values[i] != 0) return 1;
  }
  return 0;
}

static mjModel* load_model(const void* mjb, int size, char* message) {
  SHIM_TRAP(message, NULL);
  mjModel* m = mj_loadModelBuffer(mjb, size);
  // MJB does not store this flag.
  if (m) {
    m->flg_adhesion = any_nonzero(m->geom_adhesion, m->ngeom) || any_nonzero(m->pair_adhesion, m->npair);
  }
  shim_untrap(SHIM_OK);
  return m;
}

mjModel* shim_load_model(const void* mjb, int size, char* message) {
  making_model = 1;
  mjModel* m = load_model(mjb, size, message);
  making_model = 0;
  return m;
}

void* shim_allocate_mjb(size_t size) {
  making_model = 1;
  void* memory = shim_allocate(size);
  making_model = 0;
  return memory;
}
