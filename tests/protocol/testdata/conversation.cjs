// conversation.py, through the official TypeScript client.
const { once } = require("node:events");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main(target, ...args) {
  const http = target.startsWith("http:");
  const transport = http
    ? new StreamableHTTPClientTransport(new URL(target))
    : new StdioClientTransport({ command: target, args, env: process.env });
  const client = new Client({ name: "Zoë's rig 2.0/α", version: "1" });
  await client.connect(transport);
  // The client drops a notification that arrives in one read with its reply, so they are counted here.
  const progress = [];
  const deliver = transport.onmessage;
  transport.onmessage = (message, extra) => {
    if (message.method === "notifications/progress") progress.push(message.params.progress);
    deliver(message, extra);
  };
  const call = (name, values, _meta, options) => client.callTool({ name, arguments: values, _meta }, undefined, options);
  const step = (key) => call("mujoco_step", { session_id: "a", nsteps: 50, ctrl: [1.5] }, { "mujoco-mcp/idempotency-key": key });

  const { tools } = await client.listTools();
  await call("mujoco_load_model", { sample: "pendulum", session_id: "a" });
  const stepped = await step("first");
  const snapshot = await call("mujoco_get_snapshot", { session_id: "a" });
  await step("second");
  const restored = await call("mujoco_restore_snapshot", { session_id: "a", snapshot: JSON.parse(snapshot.content[0].text) });
  const failed = await call("mujoco_step", { session_id: "b" });
  await call("mujoco_run_trials", { session_id: "a", seeds: [1, 2], calls: [{ tool: "mujoco_step" }] }, undefined, { onprogress() {} });
  console.log(JSON.stringify({
    server: client.getServerVersion().name,
    tools: tools.map((tool) => tool.name),
    time: JSON.parse(stepped.content[0].text).time,
    stepped: stepped._meta["mujoco-mcp/event"],
    restored: restored._meta["mujoco-mcp/event"],
    repeated: (await step("first"))._meta["mujoco-mcp/event"],
    failure: failed.isError ? failed.content[0].text : "",
    progress,
    unknown: await call("mujoco_stepp").catch(({ code, data }) => ({ code, data })),
  }));
  if (http) {
    await once(process.stdin, "data");
    console.log((await step("third")).content[0].text);
  }
  await client.close();
}

main(...process.argv.slice(2));
