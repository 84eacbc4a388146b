// An OpenID Connect provider for tests: node provider.cjs SETTINGS. Its sign-in page has a link for each person.
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");

const read = (path) => JSON.parse(fs.readFileSync(path));
const settings = read(process.argv[2]);

async function signIn(provider, request, response) {
  const accountId = new URL(request.url, settings.issuer).searchParams.get("as");
  if (!accountId) {
    response.setHeader("Content-Type", "text/html");
    return response.end(Object.keys(read(settings.people)).map((id) => `<p><a href="?as=${id}">${id}</a>`).join(""));
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

import(pathToFileURL(require.resolve("oidc-provider"))).then(({ default: Provider }) => {
  const provider = new Provider(settings.issuer, {
    clients: [{ ...settings.client, grant_types: ["authorization_code", "refresh_token"] }],
    claims: { openid: ["sub"], profile: ["name", "preferred_username", "groups"] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    rotateRefreshToken: true,
    findAccount(_, sub) {
      const claims = read(settings.people)[sub];
      return claims && { accountId: sub, claims: () => ({ sub, ...claims }) };
    },
  });
  const protocol = provider.callback();
  const handle = (request, response) =>
    request.url.startsWith("/interaction/") ? signIn(provider, request, response) : protocol(request, response);
  const server = settings.key
    ? require("node:https").createServer({ key: fs.readFileSync(settings.key), cert: fs.readFileSync(settings.cert) }, handle)
    : require("node:http").createServer(handle);
  server.listen(new URL(settings.issuer).port, "127.0.0.1");
});
