<mujoco>
  <!-- Each body meets another of the compiler's derivations. -->
  <compiler boundmass=".05" boundinertia="2e-5" fusestatic="true" alignfree="true" settotalmass="9"/>
  <option integrator="implicitfast" density="1"/>
  <asset>
    <mesh name="wedge" vertex="0 0 0  .2 0 0  0 .1 0  .2 .1 0  0 0 .08  0 .13 .08"/>
    <mesh name="skin" inertia="shell" vertex="0 0 0  .1 0 0  0 .07 0  0 0 .05"/>
    <hfield name="hills" nrow="2" ncol="3" size=".5 .5 .02 .1" elevation="0 1 0 .5 0 1"/>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64"/>
    <material name="tiles" texture="tiles"/>
  </asset>
  <worldbody>
    <geom name="floor" type="plane" size="3 3 .1" material="tiles"/>
    <geom name="hills" type="hfield" hfield="hills" pos="2 0 0"/>
    <body name="mixed" pos="0 0 .01"><freejoint/>
      <geom name="wedge" type="mesh" mesh="wedge" euler="0 0 20"/><geom name="knob" size=".03" pos=".1 .1 .1"/>
      <geom type="mesh" mesh="skin" pos="-.1 0 .02" density="5"/>
    </body>
    <body name="fitted" pos="2 0 .06"><freejoint/><geom name="fitted" type="capsule" mesh="wedge" mass=".4"/></body>
    <frame pos="-1 0 .5" euler="10 20 30">
      <body name="arm" euler="0 15 0">
        <joint name="shoulder" axis="0 1 0" range="-60 60"/><geom name="arm" type="capsule" fromto="0 0 0 .3 0 .1" size=".02"/>
        <body name="fused" pos=".3 0 0" euler="30 0 0">
          <inertial pos="0 .01 0" mass="1" fullinertia=".003 .002 .004 .0002 0 .0001"/><geom name="fused" type="box" size=".02 .03 .01"/>
          <body name="hand" pos=".1 0 0">
            <joint name="wrist" axis="0 1 0" springdamper=".1 1" limited="false"/>
            <inertial pos=".05 0 0" mass=".06" fullinertia="3e-5 5e-5 4e-5 1e-6 0 0"/>
            <frame pos=".05 0 0" euler="0 40 0"><geom name="palm" type="ellipsoid" size=".02 .03 .01" fluidshape="ellipsoid"/></frame>
            <site name="tip" pos=".1 0 0"/>
          </body>
        </body>
      </body>
    </frame>
    <site name="hook" pos="-.5 0 1"/>
    <body name="held" pos="0 .4 .2"><freejoint/><geom type="cylinder" size=".03 .02" pos=".02 0 0"/></body>
  </worldbody>
  <tendon><spatial name="spring" stiffness="20"><site site="hook"/><site site="tip"/></spatial></tendon>
  <equality><weld body1="mixed" body2="held"/></equality>
  <actuator><position name="lift" joint="shoulder" kp="20" dampratio=".8" inheritrange="1"/></actuator>
  <keyframe><key name="short" qpos="0 0 .02 1 0 0 0"/></keyframe>
</mujoco>
