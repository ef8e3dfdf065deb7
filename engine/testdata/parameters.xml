<mujoco>
  <compiler angle="radian"/>
  <option density="1" integrator="implicitfast"/>
  <statistic meaninertia="0.3"/>
  <asset><mesh name="wedge" vertex="0 0 0  .2 0 0  0 .1 0  .2 .1 0  0 0 .08  0 .1 .08"/></asset>
  <worldbody>
    <geom name="floor" type="plane" size="3 3 .1" friction=".3"/>
    <geom name="kerb" type="box" pos="5 0 .02" size=".05 .3 .02"/>
    <body name="table" pos="0 1 0">
      <geom name="top" type="box" pos="0 0 .1" size=".2 .2 .01"/>
      <geom name="leg" type="cylinder" pos="4 0 .05" size=".02 .05"/>
    </body>
    <body name="paddle" mocap="true" pos=".1 -.5 .05"><geom type="box" size=".1 .1 .02"/></body>

    <body name="subject" pos="0 0 .15" quat="1 .1 .2 0"><freejoint/><geom name="cube" type="box" size=".05 .06 .07" mass="1"/></body>
    <body name="ball" pos="0 1 .2"><freejoint name="loose"/><inertial pos="0 0 0" mass=".5" diaginertia=".001 .002 .002"/>
      <geom name="sphere" size=".04"/><site name="on_ball"/></body>
    <body name="dumbbell" pos="0 -.5 .2"><freejoint/>
      <geom name="left" type="capsule" pos="-.1 0 0" size=".03 .02"/>
      <geom name="right" type="ellipsoid" pos=".1 0 0" size=".03 .04 .05" shellinertia="true" density="9"/>
    </body>
    <body name="kit" pos="-1 -1 .15" quat="1 .2 0 .1"><freejoint/><inertial pos=".01 0 0" mass="1" diaginertia=".01 .01 .01"/>
      <geom name="pill" type="capsule" size=".03 .05" pos=".15 0 0"/><geom name="can" type="cylinder" size=".04 .03"/>
      <geom name="egg" type="ellipsoid" size=".03 .04 .05" pos="0 .15 0"/><geom name="brick" type="box" size=".03 .02 .04" pos="-.1 0 0"/>
    </body>
    <body name="wedge" pos="1 1 .1"><freejoint/><geom name="mesh" type="mesh" mesh="wedge"/></body>
    <frame pos="1 -1 0" euler="0 0 1">
      <body name="framed" pos=".1 0 .1"><freejoint/><geom type="box" size=".04 .03 .02" euler=".3 .2 0"/></body>
    </frame>
    <body name="aligned" pos="2 -1 .1"><freejoint align="true"/><geom type="box" pos=".1 0 0" size=".04 .03 .02" euler=".3 .2 0"/></body>
    <body name="puck" pos="2 2 .1">
      <joint name="glide" type="slide" axis="0 0 1" armature=".2"/><inertial pos="0 0 .01" mass="2" diaginertia=".1 .1 .1"/><geom size=".05"/>
    </body>

    <body name="upper" pos="-1 0 .35">
      <joint name="shoulder" axis="0 1 0" range="-2 2"/><geom type="capsule" fromto="0 0 0 .25 0 0" size=".02"/>
      <body name="lower" pos=".25 0 0">
        <joint name="elbow" axis="0 1 0"/><geom type="capsule" fromto="0 0 0 .25 0 0" size=".02"/>
        <body name="flange" pos=".26 0 0"/>
        <body name="hand" pos=".25 0 0"><joint name="wrist" type="ball" springdamper=".1 1"/><geom size=".03" pos=".03 0 0"/></body>
      </body>
    </body>
    <body name="wheel" pos="2 0 .09"><joint name="drop" type="slide"/><joint name="axle" axis="0 1 0"/><geom name="tyre" size=".1"/></body>
    <body name="tethered" pos=".3 1 .3"><freejoint/><geom size=".03"/><site name="on_tethered"/></body>
    <body name="welded" pos=".3 1.2 .3"><freejoint/><geom size=".03"/></body>
    <flexcomp name="rope" type="grid" dim="1" count="4 1 1" spacing=".1 .1 .1" pos="-2 2 .05" radius=".02" mass=".4" euler="0 .2 0">
      <edge stiffness="20" damping=".1"/><contact friction=".3"/>
    </flexcomp>
    <flexcomp name="jelly" type="grid" dim="3" count="2 2 2" spacing=".1 .1 .1" pos="-2 -2 .1" radius=".01" mass="1" euler=".2 .1 0">
      <elasticity young="1000" damping=".001"/><contact selfcollide="none" internal="false"/>
    </flexcomp>
  </worldbody>
  <contact><pair name="grip" geom1="floor" geom2="tyre"/></contact>
  <tendon>
    <spatial name="leash" stiffness="5" range="0 .28"><site site="on_ball"/><site site="on_tethered"/></spatial>
  </tendon>
  <equality><weld name="weld" body1="tethered" body2="welded"/></equality>
  <actuator>
    <position name="lift" joint="shoulder" kp="20" dampratio=".7" inheritrange="1"/>
    <general name="bend" joint="elbow" biastype="affine" gainprm="2" biasprm="0 -8 -.2"/>
    <velocity name="spin" joint="axle" kv=".5"/>
    <motor name="press" joint="drop" gear="-3"/>
    <pid name="hold" joint="glide" kp="30" kv="2"/>
  </actuator>
  <keyframe><key name="moving" qvel="1 0 0 0 3 0  1 0 0 0 0 0"/><key name="placed" mpos="0 0 1"/></keyframe>
</mujoco>
