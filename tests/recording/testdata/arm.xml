<mujoco>
  <asset><hfield name="ground" nrow="8" ncol="8" size="2 2 .1 .1"/></asset>
  <worldbody>
    <light pos="0 0 3"/>
    <geom name="ground" type="hfield" hfield="ground"/>
    <body name="target" mocap="true" pos="0 1 1"><geom size=".05" contype="0" conaffinity="0"/></body>
    <body name="arm" pos="0 0 1">
      <joint name="shoulder" axis="0 1 0" damping=".1"/>
      <geom name="arm" type="capsule" fromto="0 0 0 .5 0 0" size=".04"/>
    </body>
    <body name="box" pos="1 0 .2" euler="10 20 0"><freejoint/><geom name="box" type="box" size=".1 .1 .1"/></body>
  </worldbody>
  <actuator><motor name="shoulder" joint="shoulder" gear="5"/></actuator>
  <keyframe><key name="raised" qpos="-1 1 0 .3 1 0 0 0"/></keyframe>
</mujoco>
