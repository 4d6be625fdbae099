// Probot with a handler that does nothing, on the loopback port that is given.
const { createRequire } = require("node:module");

const [tools, port, secret, privateKey] = process.argv.slice(2);
import(createRequire(`${tools}/`).resolve("probot")).then(async ({ Probot, Server }) => {
  const defaults = Probot.defaults({ appId: 1, privateKey, secret, logLevel: "error", baseUrl: process.env.GITHUB_API_URL });
  const server = new Server({ Probot: defaults, host: "127.0.0.1", port: Number(port), webhookPath: "/webhook" });
  await server.load((app) => app.onAny(() => {}));
  await server.start();
});
