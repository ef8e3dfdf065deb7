// Preloaded, this makes MuJoCo pass for the next release: it has another version, so it reads no MJB of this one,
// and its results differ in their last bits. Each macro adds a change of the kind that a release may bring.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <mujoco/mujoco.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum { VERSION = mjVERSION_HEADER + 1000, MJB_VERSION_AT = 3, NEW_INTEGRATOR = mjINT_IMPLICITFAST + 1 };

const char* mj_versionString(void) {
  static char text[32];
  if (!text[0]) snprintf(text, sizeof text, "%d.%d.0", VERSION / 1000000, VERSION / 1000 % 1000);
  return text;
}

void mj_saveModel(const mjModel* m, const char* name, void* buffer, int size) {
  REAL(mj_saveModel)(m, name, buffer, size);
  ((int*)buffer)[MJB_VERSION_AT] = VERSION;
}

mjModel* mj_loadModelBuffer(const void* buffer, int size) {
  int* copy = memcpy(malloc(size), buffer, size);
  copy[MJB_VERSION_AT] = mjVERSION_HEADER;
  mjModel* m = REAL(mj_loadModelBuffer)(copy, size);
  free(copy);
  return m;
}

mjModel* mj_compile(mjSpec* spec, const mjVFS* vfs) {
  mjModel* m = REAL(mj_compile)(spec, vfs);
  if (!m) return m;
  m->opt.gravity[2] *= 1 + 1e-15;
#ifdef INTEGRATOR
  if (m->opt.integrator == mjINT_RK4) m->opt.integrator = NEW_INTEGRATOR;
#endif
  return m;
}

void mj_step(const mjModel* m, mjData* d) {
  mjModel known = *m;
  // With INTEGRATOR, RK4 has become an integrator that only this function can run.
  if (m->opt.integrator == NEW_INTEGRATOR) known.opt.integrator = mjINT_RK4;
  REAL(mj_step)(&known, d);
#ifdef STEP_DOES_MORE
  d->qvel[0] *= 1 + 1e-15;
#endif
}

#ifdef FORCE_REVERSED
// Only for callers outside the library, so that its own sensors stay right.
void mj_contactForce(const mjModel* m, const mjData* d, int id, mjtNum result[6]) {
  REAL(mj_contactForce)(m, d, id, result);
  Dl_info caller;
  if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libmujoco")) return;
  for (int i = 0; i < 6; i++) result[i] = -result[i];
}
#endif

#ifdef OTHER_HEADERS
int mj_version(void) { return VERSION; }
#endif
