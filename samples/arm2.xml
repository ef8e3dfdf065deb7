<mujoco model="arm2">
  <!-- Two links of 0.3 m and 0.25 m that turn in the horizontal plane. -->
  <option timestep="0.002" gravity="0 0 0"/>
  <worldbody>
    <light pos="0 0 2"/>
    <geom name="floor" type="plane" size="0.8 0.8 0.1" rgba=".8 .82 .85 1"/>
    <body name="upper_arm" pos="0 0 0.1">
      <joint name="shoulder" type="hinge" axis="0 0 1" damping="0.2"/>
      <geom name="upper_arm" type="capsule" fromto="0 0 0 0.3 0 0" size="0.025" mass="1" rgba=".3 .5 .8 1"/>
      <body name="forearm" pos="0.3 0 0">
        <joint name="elbow" type="hinge" axis="0 0 1" range="-160 160" damping="0.2"/>
        <geom name="forearm" type="capsule" fromto="0 0 0 0.25 0 0" size="0.02" mass="0.7" rgba=".9 .5 .1 1"/>
        <site name="tip" pos="0.25 0 0" size="0.022"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="shoulder_motor" joint="shoulder" ctrlrange="-5 5"/>
    <motor name="elbow_motor" joint="elbow" ctrlrange="-5 5"/>
  </actuator>
  <sensor>
    <framepos name="tip_position" objtype="site" objname="tip"/>
  </sensor>
</mujoco>
