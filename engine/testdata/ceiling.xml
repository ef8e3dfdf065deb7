<mujoco>
  <!-- A box of 1 kg that adhesion holds under a ceiling. -->
  <worldbody>
    <geom name="ceiling" type="box" size="1 1 .1" pos="0 0 1.1" adhesion="20" gap=".01"/>
    <body name="subject" pos="0 0 .951"><freejoint/><geom type="box" size=".05 .05 .05" mass="1"/></body>
  </worldbody>
</mujoco>
