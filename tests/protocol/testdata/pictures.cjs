// Asks for large, noisy pictures over stdio, and prints how much of each arrived.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const noisyScene = `<mujoco>
  <asset>
    <texture name="noise" type="2d" builtin="flat" rgb1="0 .2 .1" mark="random" random=".5" markrgb="1 .8 .9" width="2048" height="2048"/>
    <material name="noise" texture="noise" texrepeat="2 2"/>
  </asset>
  <worldbody>
    <geom type="plane" size="1 1 1" material="noise"/>
    <body pos="0 0 .1"><freejoint/><geom size=".05"/></body>
  </worldbody>
</mujoco>`;
const shaking = `import numpy as np
def run(sim, params):
    random = np.random.default_rng(0)
    for _ in range(1500):
        sim.set_state(qvel=random.normal(size=6))
        sim.step()`;

async function main(side, command, ...args) {
  const client = new Client({ name: "typescript", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  async function call(tool, values) {
    const request = { name: "mujoco_" + tool, arguments: { session_id: "a", ...values } };
    const { content, isError } = await client.callTool(request, undefined, { timeout: 300000 });
    if (isError) throw new Error(content[0].text);
    const data = content[1]?.data;
    return { text: content[0].text, bytes: data?.length, width: data && Buffer.from(data, "base64").readUInt32BE(16) };
  }
  await call("load_model", { xml_string: noisyScene });
  await call("run_program", { program: shaking });
  const view = { width: Number(side), height: Number(side), lookat: [0, 0, 0], distance: 2, elevation: -90, azimuth: 10 };
  const signals = ["qvel", "qacc", "qpos", "qfrc_bias", "geom:geom1.angvel", "geom:geom1.linvel", "geom:geom1.mat", "wrench:body1"];
  const pictures = [await call("render", view), await call("render", { ...view, frames: 4 }), await call("get_trace", { signals, plot: true })];
  await client.close();
  console.log(JSON.stringify(pictures));
}

main(...process.argv.slice(2));
