<mujoco model="cartpole">
  <!-- The pole is upright at angle 0, and a positive angle leans it toward +x. ctrl is in newtons. -->
  <option timestep="0.002"/>
  <default>
    <geom contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <light pos="0 -1 3" dir="0 0.3 -1"/>
    <geom name="floor" type="plane" size="3 1 0.1" rgba=".8 .82 .85 1"/>
    <geom name="rail" type="capsule" fromto="-2.5 0 0.7 2.5 0 0.7" size="0.01" rgba=".4 .4 .45 1"/>
    <body name="cart" pos="0 0 0.7">
      <joint name="slide" type="slide" axis="1 0 0" range="-2.4 2.4" damping="0.05"/>
      <geom name="cart" type="box" size="0.12 0.07 0.05" mass="1" rgba=".3 .5 .8 1"/>
      <body name="pole">
        <joint name="hinge" type="hinge" axis="0 1 0" damping="0.002"/>
        <geom name="pole" type="capsule" fromto="0 0 0 0 0 0.6" size="0.02" mass="0.1" rgba=".9 .5 .1 1"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="slide_motor" joint="slide" ctrlrange="-20 20"/>
  </actuator>
  <sensor>
    <jointpos name="cart_position" joint="slide"/>
    <jointvel name="cart_velocity" joint="slide"/>
    <jointpos name="pole_angle" joint="hinge"/>
    <jointvel name="pole_velocity" joint="hinge"/>
  </sensor>
  <keyframe>
    <key name="balanced" qpos="0 0"/>
    <key name="tilted" qpos="0 0.1"/>
  </keyframe>
</mujoco>
