// Finding a field of mjModel by its name.

#include "raw.h"

#include <mujoco/mjxmacro.h>
#include <stddef.h>
#include <string.h>

#define TYPE_OF(pointer)                                                                                    \
  _Generic((pointer), mjtNum*: SHIM_DOUBLE, float*: SHIM_FLOAT, int*: SHIM_INT, mjtSize*: SHIM_SIZE,        \
           unsigned char*: SHIM_BYTE, _Bool*: SHIM_BYTE, default: SHIM_OTHER_TYPE)

#define FIELD(type, member, count, is_pointer) \
  if (!strcmp(name, #member)) return (ShimField){TYPE_OF((type*)0), offsetof(mjModel, member), count, is_pointer};

ShimField shim_field(const mjModel* m, const char* name) {
#undef MJ_M
#define MJ_M(n) m->n
#define X(type, member, nr, nc) FIELD(type, member, (size_t)m->nr * (nc), 1)
  MJMODEL_POINTERS
#undef X
#undef XVEC
#define X(type, member, count) FIELD(type, opt.member, count, 0)
#define XVEC X
  MJOPTION_FIELDS
  FIELD(mjtNum, stat.meaninertia, 1, 0)
  FIELD(mjtSize, ngravcomp, 1, 0)
  FIELD(mjtBool, flg_gravcomp, 1, 0)
  FIELD(mjtBool, flg_surfacevel, 1, 0)
  FIELD(mjtBool, flg_adhesion, 1, 0)
  return (ShimField){SHIM_NO_FIELD};
}

const char* shim_flag_name(int enables, int bit) {
  if (bit >= (enables ? mjNENABLE : mjNDISABLE)) return NULL;
  return enables ? mjENABLESTRING[bit] : mjDISABLESTRING[bit];
}
