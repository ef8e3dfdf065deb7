<mujoco model="pendulum">
  <!-- The motor gives 2 N m and holding the pole level takes about 5, so it must be swung up. -->
  <option timestep="0.002"/>
  <worldbody>
    <light pos="0 -1 2.5" dir="0 0.4 -1"/>
    <geom name="floor" type="plane" size="1 1 0.1" rgba=".8 .82 .85 1"/>
    <geom name="stand" type="capsule" fromto="0 0.08 0 0 0.08 0.8" size="0.015" contype="0" conaffinity="0" rgba=".4 .4 .45 1"/>
    <body name="pole" pos="0 0 0.8">
      <joint name="hinge" type="hinge" axis="0 1 0" damping="0.05"/>
      <geom name="rod" type="capsule" fromto="0 0 0 0 0 -0.5" size="0.012" mass="0.1" rgba=".3 .5 .8 1"/>
      <geom name="bob" type="sphere" pos="0 0 -0.5" size="0.05" mass="1" rgba=".9 .5 .1 1"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="hinge_motor" joint="hinge" ctrlrange="-2 2"/>
  </actuator>
  <sensor>
    <jointpos name="angle" joint="hinge"/>
    <jointvel name="angular_velocity" joint="hinge"/>
  </sensor>
  <keyframe>
    <key name="down" qpos="0"/>
    <key name="up" qpos="3.141592653589793"/>
  </keyframe>
</mujoco>
