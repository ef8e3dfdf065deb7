// The C side of compiling: every file supplied by Go, and MuJoCo's errors trapped.

#ifndef MUJOCO_MCP_SPEC_H_
#define MUJOCO_MCP_SPEC_H_

#include "shim.h"

void shim_dedicate_process(void);
mjVFS* shim_mount(char** mounts, int nmounts);
void shim_unmount(mjVFS* vfs);
mjSpec* shim_parse(const char* path, const mjVFS* vfs, char* message);
mjModel* shim_compile_spec(mjSpec* spec, const mjVFS* vfs, char* message);

#endif  // MUJOCO_MCP_SPEC_H_
