// A variant of a model: an mjModel that points into another's buffer, except for the arrays in which it differs.

#ifndef MUJOCO_MCP_VARIANT_H_
#define MUJOCO_MCP_VARIANT_H_

#include "shim.h"

// Returns a variant whose arrays may all be written, except those of assets and bounding volumes.
mjModel* shim_open_variant(const mjModel* base);
// Gives up each copy that equals the base's array.
void shim_share_unchanged(mjModel* variant, const mjModel* base);
void shim_close_variant(mjModel* variant, const mjModel* base);

// Lays out the sparse mass matrix for dof_simplenum as it now is.
int shim_shape_mass_matrix(mjModel* variant, char* message);
// Runs mj_setConst as the compiler does.
int shim_set_constants(mjModel* variant, char* message);
// Makes a simulation use another variant of its model. After an error it is as it was.
int shim_adopt(ShimSim* sim, const mjModel* model);

#endif  // MUJOCO_MCP_VARIANT_H_
