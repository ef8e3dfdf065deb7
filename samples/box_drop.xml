<mujoco model="box_drop">
  <!-- A 1 kg box that falls onto a plane, where it rests under 9.81 N. -->
  <option timestep="0.002"/>
  <worldbody>
    <light pos="0 -1 2.5" dir="0 0.4 -1"/>
    <geom name="floor" type="plane" size="1 1 0.1" rgba=".8 .82 .85 1"/>
    <body name="box" pos="0 0 0.5">
      <freejoint name="box_free"/>
      <geom name="box" type="box" size="0.1 0.1 0.1" mass="1" rgba=".9 .5 .1 1"/>
    </body>
  </worldbody>
  <sensor>
    <framepos name="box_position" objtype="body" objname="box"/>
  </sensor>
</mujoco>
