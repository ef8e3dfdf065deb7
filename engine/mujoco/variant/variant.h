// What a variant of a model needs from C: the table of an mjModel's arrays, and trapped calls.

#ifndef MUJOCO_MCP_VARIANT_H_
#define MUJOCO_MCP_VARIANT_H_

#include <mujoco/mjxmacro.h>

#include "shim.h"

typedef struct {
  const char *name, *element;  // element is its C type
  size_t offset;               // of its pointer in mjModel
  size_t bytes;
} ShimArray;

#define X(type, name, nr, nc) +1
enum { SHIM_NARRAYS = 0 MJMODEL_POINTERS };
#undef X

// Fills in SHIM_NARRAYS entries.
void shim_list_arrays(const mjModel* m, ShimArray* arrays);
// Runs mj_setConst as the compiler does.
int shim_set_constants(mjModel* variant, char* message);
// Runs mj_setLengthRange for each actuator as the compiler does, but fails if the model diverges.
int shim_set_length_ranges(mjModel* variant, const mjLROpt* options, char* message);

#endif  // MUJOCO_MCP_VARIANT_H_
