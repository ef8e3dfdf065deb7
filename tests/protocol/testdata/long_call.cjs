// long_call.py, through the official TypeScript client.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main(url, mode) {
  const client = new Client({ name: "typescript", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  console.log(JSON.stringify("calling"));
  const step = { name: "mujoco_step", arguments: { session_id: "a", nsteps: 100000 } };
  const ending = await client.callTool(step, undefined, mode === "progress" ? { onprogress() {} } : {}).then(
    (result) => result.content[0].text,
    (error) => (error instanceof TypeError ? "raised a transport error" : String(error)),
  );
  console.log(JSON.stringify(ending));
  await client.close();
}

main(...process.argv.slice(2));
