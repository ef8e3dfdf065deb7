// Kinematics, statics and stepping on scratch data, for inverse kinematics.

#ifndef MUJOCO_MCP_KINEMATICS_H_
#define MUJOCO_MCP_KINEMATICS_H_

#include "shim.h"

typedef struct {
  mjModel model;  // a simulation's, with sleep turned off
  mjData* data;
  char message[SHIM_MESSAGE_BYTES];
} ShimKinematics;

// Starts from a simulation's positions, which it does not touch.
int shim_open_kinematics(ShimKinematics* k, const ShimSim* sim);
// Computes the poses at data->qpos, and what Jacobians need. with_actuators adds the actuators' lengths.
int shim_kinematics(ShimKinematics* k, int with_actuators);

// Takes on a simulation's whole state, less its loads: gravity, wind, contacts and applied forces.
// A second call returns to that state.
int shim_open_unloaded(ShimKinematics* k, const ShimSim* sim);
// Computes poses, and the passive, actuator and constraint forces, for data with no velocity or acceleration.
int shim_forces_at_rest(ShimKinematics* k);
// Takes steps, and computes the poses after them.
int shim_step_unloaded(ShimKinematics* k, int nsteps);

#endif  // MUJOCO_MCP_KINEMATICS_H_
