#define SHIM_INTERNAL
#include "variant.h"

#include <stdio.h>

void shim_list_arrays(const mjModel* m, ShimArray* arrays) {
  MJMODEL_POINTERS_PREAMBLE(m)
#define X(type, name, nr, nc) *arrays++ = (ShimArray){#name, #type, offsetof(mjModel, name), sizeof(type) * m->nr * (nc)};
  MJMODEL_POINTERS
#undef X
}

static int set_constants(mjModel* m, mjData** d, char* message) {
  SHIM_TRAP(message, SHIM_FATAL);
  *d = shim_make_pluginless_data(m);
  if (!*d) return shim_untrap(SHIM_FATAL);
  mj_setConst(m, *d);
  return shim_untrap(SHIM_OK);
}

int shim_set_constants(mjModel* m, char* message) {
  mjOption options = m->opt;
  m->opt.disableflags |= mjDSBL_CONTACT;
  m->opt.enableflags &= ~mjENBL_SLEEP;
  mjData* d = NULL;
  int status = set_constants(m, &d, message);
  shim_delete_data(d);
  m->opt = options;
  return status;
}

static int set_length_ranges(mjModel* m, mjData** d, const mjLROpt* options, char* message) {
  SHIM_TRAP(message, SHIM_FATAL);
  *d = mj_makeData(m);
  for (int i = 0; i < m->nactuator; i++) {
    if (!mj_setLengthRange(m, *d, i, options, message, SHIM_MESSAGE_BYTES)) return shim_untrap(SHIM_FATAL);
    const mjtNum* range = m->actuator_lengthrange + 2 * m->actuator_outadr[i];
    if (mju_isBad(range[0]) || mju_isBad(range[1]) || (*d)->warning[mjWARN_BADQACC].number) {
      snprintf(message, SHIM_MESSAGE_BYTES, "the search for the lengthrange of actuator %d diverges", i);
      return shim_untrap(SHIM_FATAL);
    }
  }
  return shim_untrap(SHIM_OK);
}

int shim_set_length_ranges(mjModel* m, const mjLROpt* options, char* message) {
  mjModel searched = *m;
  searched.opt.timestep = options->timestep;
  searched.opt.enableflags &= ~mjENBL_SLEEP;
  searched.opt.disableflags = mjDSBL_FRICTIONLOSS | mjDSBL_CONTACT | mjDSBL_SPRING | mjDSBL_DAMPER | mjDSBL_GRAVITY |
                              mjDSBL_ACTUATION | mjDSBL_AUTORESET;
  mjData* d = NULL;
  int status = set_length_ranges(&searched, &d, options, message);
  shim_delete_data(d);
  return status;
}
