// Times out of a long call over HTTP, as does a second client that uses the same request ids.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function giveUp(url, session_id, timeout, options) {
  const client = new Client({ name: "typescript", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  const step = { name: "mujoco_step", arguments: { session_id, nsteps: 100000 } };
  const failure = await client.callTool(step, undefined, { timeout, ...options }).catch((error) => error);
  const state = await client.callTool({ name: "mujoco_get_state", arguments: { session_id } });
  await client.close();
  return { code: failure.code, time: JSON.parse(state.content[0].text).time };
}

const url = process.argv[2];
Promise.all([giveUp(url, "a", 300), giveUp(url, "b", 900, { onprogress() {} })]).then((seen) => console.log(JSON.stringify(seen)));
