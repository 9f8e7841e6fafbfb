// Sends `fetch`, `http` and `https` through the gate's proxy. Node itself heeds HTTP_PROXY only from
// release 22.21, and does not show why a proxy refused.
"use strict";

const http = require("node:http");
const https = require("node:https");
const net = require("node:net");
const tls = require("node:tls");

// A worker or a child loads this file too, and may have been given an empty environment.
const proxy = new URL(process.env.HTTP_PROXY ?? "http://127.0.0.1:61080");
const ownHosts = (process.env.NO_PROXY ?? "").split(",");

function openTunnel(host, port) {
  const path = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
  const createConnection = () => net.connect(proxy.port, proxy.hostname);
  return new Promise((resolve, reject) => {
    const request = http.request({ method: "CONNECT", path, createConnection });
    request.on("error", reject).on("connect", ({ statusCode, statusMessage }, socket) => {
      if (statusCode === 200) return resolve(socket);
      socket.destroy();
      reject(Object.assign(new Error(statusMessage), { code: "ECONNREFUSED" }));
    });
    request.end();
  });
}

// A client that reads HTTP_PROXY itself, such as axios, connects to the proxy directly.
function isDirect(host, port) {
  return ownHosts.includes(host) || (host === proxy.hostname && String(port) === proxy.port);
}

for (const { Agent } of [http, https]) {
  const connectDirectly = Agent.prototype.createConnection;
  Agent.prototype.createConnection = function (options, done) {
    const { host, port, socketPath } = options;
    if (socketPath || isDirect(host, port)) return connectDirectly.call(this, options, done);
    const wrap = (socket) =>
      Agent === https.Agent ? connectDirectly.call(this, { ...options, socket }) : socket;
    openTunnel(host, port)
      .then(wrap)
      .then((socket) => done(null, socket), done);
  };
}

async function connectForFetch({ hostname, port, protocol }) {
  const host = hostname.replace(/^\[|\]$/g, "");
  const isSecure = protocol === "https:";
  port ||= isSecure ? 443 : 80;
  let socket = isDirect(host, port) ? net.connect(port, host) : await openTunnel(host, port);
  if (isSecure) socket = tls.connect({ socket, host, servername: net.isIP(host) ? "" : host });
  if (isSecure || socket.connecting) {
    await require("node:events").once(socket, isSecure ? "secureConnect" : "connect");
  }
  return socket;
}

// Node loads its HTTP client for `fetch` on first use, and exports the Agent class nowhere.
let dispatcher;
function makeDispatcher() {
  void globalThis.Response;
  const key = Object.getOwnPropertySymbols(globalThis).find((symbol) =>
    symbol.description?.startsWith("undici.globalDispatcher."),
  );
  return new globalThis[key].constructor({
    connect: (options, done) => connectForFetch(options).then((socket) => done(null, socket), done),
  });
}

const fetchDirectly = globalThis.fetch;
globalThis.fetch = async function fetch(input, options = undefined) {
  dispatcher ??= makeDispatcher();
  try {
    // The options may be a Request, whose members a spread would lose.
    const request = new globalThis.Request(input, options);
    return await fetchDirectly(request, { dispatcher: options?.dispatcher ?? dispatcher });
  } catch (error) {
    // Scripts print the message, and seldom its cause.
    if (error?.cause?.message?.startsWith("importgate: ")) {
      error.message += `: ${error.cause.message}`;
    }
    throw error;
  }
};
