<robot name="gripper">
  <!-- The arm overlaps its base, the palm is fixed to the arm, and one finger mimics the other. -->
  <link name="base">
    <inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><sphere radius=".03"/></geometry></visual>
    <collision><geometry><box size=".04 .04 .04"/></geometry></collision>
  </link>
  <link name="arm">
    <inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><sphere radius=".03"/></geometry></visual>
    <collision><geometry><box size=".04 .04 .04"/></geometry></collision>
  </link>
  <link name="palm">
    <inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><sphere radius=".03"/></geometry></visual>
    <collision><geometry><box size=".04 .04 .04"/></geometry></collision>
  </link>
  <link name="left">
    <inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><sphere radius=".03"/></geometry></visual>
    <collision><geometry><box size=".04 .04 .04"/></geometry></collision>
  </link>
  <link name="right">
    <inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><sphere radius=".03"/></geometry></visual>
    <collision><geometry><box size=".04 .04 .04"/></geometry></collision>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="arm"/><origin xyz="0 0 .035"/><axis xyz="0 1 0"/><limit lower="-1" upper="1" effort="10" velocity="1"/>
  </joint>
  <joint name="wrist" type="fixed"><parent link="arm"/><child link="palm"/><origin xyz=".05 0 .2"/></joint>
  <joint name="left" type="prismatic">
    <parent link="palm"/><child link="left"/><origin xyz=".1 0 0"/><axis xyz="0 0 1"/><limit lower="-1" upper="1" effort="10" velocity="1"/>
  </joint>
  <joint name="right" type="prismatic">
    <parent link="palm"/><child link="right"/><origin xyz="-.1 0 0"/><axis xyz="1 0 0"/><limit lower="-1" upper="1" effort="10" velocity="1"/>
    <mimic joint="left" multiplier="-1"/>
  </joint>
  <transmission name="drive">
    <type>transmission_interface/SimpleTransmission</type><joint name="left"/><actuator name="motor"/>
  </transmission>
</robot>
