// The C side of playing a recorded script.

#ifndef MUJOCO_MCP_RAW_H_
#define MUJOCO_MCP_RAW_H_

#include "shim.h"

typedef enum { SHIM_NO_FIELD, SHIM_DOUBLE, SHIM_FLOAT, SHIM_INT, SHIM_SIZE, SHIM_BYTE, SHIM_OTHER_TYPE } ShimType;

// A member of mjModel. At offset lie its elements, or if is_pointer, their address.
typedef struct {
  ShimType dtype;
  size_t offset, count;
  int is_pointer;
} ShimField;

ShimField shim_field(const mjModel* m, const char* name);
// Is NULL past the last flag.
const char* shim_flag_name(int enables, int bit);

typedef enum { SHIM_STEP, SHIM_STEP1, SHIM_STEP2 } ShimRawCall;

// The callback does nothing outside shim_raw_step.
void shim_install_control(void);
// Each of the control callback's writes is the number of its call, an mjtState bit, and that component's numbers.
int shim_raw_step(ShimSim* sim, ShimRawCall what, int times, const mjtNum* writes, size_t nwrites);

#endif  // MUJOCO_MCP_RAW_H_
