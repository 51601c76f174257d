// Serves npm's oidc-provider as it stands behind a TLS proxy, and prints its port.
// Usage: provider.cjs ISSUER REDIRECT_URI. Any address signs in, with no password.
const { pathToFileURL } = require("node:url");
const { createServer } = require("node:http");
const { text } = require("node:stream/consumers");

import(pathToFileURL(require.resolve("oidc-provider"))).then(({ default: Provider }) => {
  const provider = new Provider(process.argv[2], {
    clients: [{ client_id: "inbox", client_secret: process.env.CLIENT_SECRET, redirect_uris: [process.argv[3]] }],
    claims: { email: ["email", "email_verified"] },
    findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, email: id, email_verified: true }) }),
    // Its own sample pages load fonts from elsewhere.
    features: { devInteractions: { enabled: false } },
    renderError: (ctx, out) => { ctx.body = JSON.stringify(out); },
  });
  provider.proxy = true;
  const serve = provider.callback();

  async function interact(request, response) {
    const { prompt, session } = await provider.interactionDetails(request, response);
    if (prompt.name === "consent") {
      const grant = new provider.Grant({ accountId: session.accountId, clientId: "inbox" });
      grant.addOIDCScope("openid email");
      return provider.interactionFinished(request, response, { consent: { grantId: await grant.save() } });
    }
    if (request.method === "POST") {
      return provider.interactionFinished(request, response, { login: { accountId: new URLSearchParams(await text(request)).get("login") } });
    }
    response.setHeader("Content-Type", "text/html");
    response.end(`<form method="post"><input id="login" name="login"><button id="continue">Continue</button></form>`);
  }

  const server = createServer((request, response) => (request.url.startsWith("/interaction/") ? interact : serve)(request, response));
  server.listen(0, "127.0.0.1", () => console.log(`listening on 127.0.0.1:${server.address().port}`));
});
