#!/usr/bin/env node
// A second checker for Paraph capsules. It follows docs/capsule.md, section by
// section, with Node's standard library only. It does not replay the run.
//
//   node check.mjs CAPSULE KEYFILE...
import { createHash, createPublicKey, verify } from "node:crypto";
import { readFileSync } from "node:fs";

class Failed extends Error {}
function must(holds, reason) {
  if (!holds) throw new Failed(reason);
}

// Notation

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const sha256 = (...parts) => createHash("sha256").update(bytes(...parts)).digest();
const isInteger = (text) => /^(0|[1-9]\d*)$/.test(text) && Number.isSafeInteger(Number(text));

function base64(text, length, what) {
  const decoded = Buffer.from(text, "base64");
  must(decoded.length === length && decoded.toString("base64") === text, `${what} is not ${length} bytes in base64`);
  return decoded;
}

function readText(path) {
  const file = readFileSync(path);
  const utf16 = { fffe: "utf-16le", feff: "utf-16be" }[file.toString("hex", 0, 2)];
  return new TextDecoder(utf16 ?? "utf-8", { fatal: true }).decode(file);
}

function readKeys(path) {
  const lines = readText(path).split("\n").map((line) => line.trim());
  return lines.filter((line) => line && !line.startsWith("#")).map((line) => {
    const [type, text = ""] = line.split(/\s+/);
    const blob = Buffer.from(text, "base64");
    const raw = blob.subarray(-32);
    if (type !== "ssh-ed25519" || !blob.equals(bytes("\0\0\0\x0bssh-ed25519\0\0\0\x20", raw))) {
      throw new Error(`${path} holds a line that is not an ssh-ed25519 public key`);
    }
    const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: raw.toString("base64url") } });
    return { id: "SHA256:" + sha256(blob).toString("base64").replace("=", ""), raw, key };
  });
}

// Reading the file. JSON.parse hides repeated keys and how a number is spelt,
// so it only checks the syntax. Objects become Maps, and numbers keep their text.

function parse(text) {
  try {
    JSON.parse(text);
  } catch {
    throw new Error("not JSON");
  }
  const pattern = /[\s,:]*([^\s,:"{}[\]]+|.)/y;
  let repeated = false;
  function token() {
    const [, first] = pattern.exec(text);
    if (first !== '"') return first;
    const start = pattern.lastIndex - 1;
    let end = start + 1;
    while (text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
    pattern.lastIndex = end + 1;
    return text.slice(start, end + 1);
  }
  function value(first, depth) {
    if (first[0] === '"') {
      const string = JSON.parse(first);
      if (!string.isWellFormed()) throw new Error("unpaired surrogate");
      return string;
    }
    if (first !== "{" && first !== "[") return first === "null" ? null : { literal: first };
    if (depth > 16) throw new Error("nested too deep");
    const into = first === "{" ? new Map() : [];
    for (let next, count = 1; (next = token()) !== "}" && next !== "]"; count++) {
      if (count > 2_000_000) throw new Error("too many entries");
      const item = value(next, depth + 1);
      if (first === "[") {
        into.push(item);
        continue;
      }
      const member = value(token(), depth + 1);
      if (into.has(item)) repeated = true;
      else into.set(item, member);
    }
    return into;
  }
  return { root: value(token(), 1), repeated };
}

// Shape. Each function checks a parsed value and returns it as plain data.

const simple = (want, test, convert = (v) => v) => (v, at) => {
  must(test(v), `${at} must be ${want}`);
  return convert(v);
};
const anyString = simple("a string", (v) => typeof v === "string");
const string = simple("a string that is not empty", (v) => typeof v === "string" && v !== "");
const digest = simple("a digest", (v) => typeof v === "string" && /^[0-9a-f]{64}$/.test(v));
const integer = simple("an integer", (v) => isInteger(v?.literal ?? ""), (v) => Number(v.literal));
const time = simple("a time", (v) => typeof v === "string" && v.length === 24 && new Date(v).toJSON() === v);

const arrayOf = (item) => (v, at) => {
  must(Array.isArray(v) && v.length > 0, `${at} must be an array that is not empty`);
  return v.map((entry, i) => item(entry, `${at}[${i}]`));
};
const mapOf = (item) => (v, at) => {
  must(v instanceof Map && v.size > 0, `${at} must be an object that is not empty`);
  return new Map([...v].map(([key, entry]) => [key, item(entry, `${at}[${JSON.stringify(key)}]`)]));
};
const object = (required, optional = {}) => (v, at) => {
  must(v instanceof Map, `${at} must be an object`);
  for (const key of Object.keys(required)) must(v.has(key), `${at} lacks ${key}`);
  const known = { ...required, ...optional };
  return Object.fromEntries([...v].map(([key, entry]) => {
    must(Object.hasOwn(known, key), `${at} has the unknown key ${JSON.stringify(key)}`);
    return [key, known[key](entry, `${at}.${key}`)];
  }));
};

const contentMap = mapOf(object({ salt: anyString, data: anyString }));
const recordShape = object(
  { run: string, kind: string, seq: integer, time, content: digest },
  { labels: mapOf(anyString), prev: string, key: string, sig: string },
);
const capsuleShape = object({ format: string, records: arrayOf(recordShape) }, {
  contents: contentMap,
  values: contentMap,
  proof: object({ index: integer, checkpoint: string }, { hashes: arrayOf(string) }),
  head: object({ seq: integer, key: string, sig: string }),
});

// Hashes

function canonical(v) {
  if (!(v instanceof Map)) return JSON.stringify(v);
  return `{${[...v.keys()].sort().map((key) => `${JSON.stringify(key)}:${canonical(v.get(key))}`)}}`;
}

function recordHash({ key, sig, ...hashed }) {
  return sha256("paraph/1/record\0", canonical(new Map(Object.entries(hashed)))).toString("hex");
}

function contentDigest({ salt, data }) {
  const length = Buffer.alloc(8);
  length.writeBigUInt64BE(BigInt(Buffer.byteLength(salt)));
  return sha256("paraph/1/content\0", length, salt, data).toString("hex");
}

// The chain

function checkSignature({ key: id, sig }, message, keys, at) {
  const trusted = keys.find((key) => key.id === id);
  must(trusted && sig, `${at} is not signed by a trusted key`);
  must(verify(null, bytes(message), trusted.key, base64(sig, 64, `${at}'s signature`)), `${at}'s signature is wrong`);
}

function checkChain(records, keys) {
  let prev;
  records.forEach((record, i) => {
    const at = `record ${i}`;
    const before = records[i - 1];
    must(record.seq === i && record.run === records[0].run, `${at} has the wrong seq or run`);
    must(record.prev === prev, `${at} does not follow the record before it`);
    must(!before || record.time >= before.time, `${at} goes back in time`);
    must((record.kind === "erased") === (before?.kind === "seal") && before?.kind !== "erased", `${at} is out of place`);
    must((record.labels?.size ?? 0) <= 64, `${at} has too many labels`);
    prev = recordHash(record);
    if (["decision", "seal", "erased"].includes(record.kind)) checkSignature(record, "paraph/1/signature\0" + prev, keys, at);
    else must(!record.key && !record.sig, `${at} must not be signed`);
  });
}

// Contents, the seal and values

function checkContents({ records, contents = new Map() }) {
  for (const { seq, content } of records) {
    must(contents.has(content) && contentDigest(contents.get(content)) === content, `record ${seq}'s content is missing or changed`);
  }
  must(contents.size === new Set(records.map((record) => record.content)).size, "a content belongs to no record");
}

function checkSeal(seal, { contents, values = new Map() }) {
  let parsed;
  try {
    parsed = parse(contents.get(seal.content).data);
  } catch {
    throw new Failed("the seal's content is not JSON");
  }
  must(parsed.root instanceof Map && !parsed.repeated, "the seal's content is not a seal");
  const status = string(parsed.root.get("status"), "the seal's status");
  must(status === seal.labels?.get("status"), "the seal's status differs from its label");
  anyString(parsed.root.get("error") ?? "", "the seal's error");
  const committed = parsed.root.get("values") ?? new Map();
  const attached = parsed.root.get("attached") ?? [];
  must(committed instanceof Map && Array.isArray(attached), "the seal's values or attached have the wrong type");
  for (const entry of committed.values()) anyString(entry, "a digest in the seal");
  for (const [name, value] of values) must(committed.get(name) === contentDigest(value), "a value is not the one in the seal");
  for (const name of attached) must(values.has(name), "an attached value is missing");
}

// The inclusion proof

function checkProof(seal, { index, checkpoint, hashes = [] }, keys) {
  const parts = /^(([^\p{White_Space}\p{Cc}+]+)\n(\d+)\n(\S+)\n)\n— \2 (\S+)\n$/u.exec(checkpoint);
  must(parts && isInteger(parts[3]), "the checkpoint is malformed");
  const [, text, origin, size, signedRoot, signatureText] = parts;
  const signature = base64(signatureText, 68, "the checkpoint's signature");
  const signedBy = ({ raw, key }) =>
    sha256(origin, "\n", [1], raw).subarray(0, 4).equals(signature.subarray(0, 4)) &&
    verify(null, bytes(text), key, signature.subarray(4));
  must(keys.some(signedBy), "the checkpoint is not signed by a trusted key");

  const path = hashes.map((hash) => base64(hash, 32, "a hash in the proof"));
  function root(i, n) {
    must((n === 1) === (path.length === 0), "the proof has the wrong length");
    if (n === 1) return sha256([0], "paraph/1/leaf\0", recordHash(seal));
    const h = path.pop();
    let k = 1;
    while (k * 2 < n) k *= 2;
    return i < k ? sha256([1], root(i, k), h) : sha256([1], h, root(i - k, n - k));
  }
  must(index < Number(size), "the proof's index is outside the log");
  must(root(index, Number(size)).equals(base64(signedRoot, 32, "the root")), "the seal is not in the log");
}

// How a capsule ends

function check(path, keys) {
  if (keys.length === 0) throw new Error("no trusted key; usage: node check.mjs CAPSULE KEYFILE...");
  const { root, repeated } = parse(readText(path));
  if (!(root instanceof Map) || root.get("format") !== "paraph-capsule/1") throw new Error("not a paraph-capsule/1 file");
  must(!repeated, "a key is repeated");
  const capsule = capsuleShape(root, "capsule");
  const { records, contents, values, proof, head } = capsule;
  checkChain(records, keys);

  const last = records.at(-1);
  const seal = records.find((record) => record.kind === "seal");
  if (!seal) {
    must(head?.seq === last.seq && !proof && !values, "an open run needs a head for its last record, and no proof or values");
    checkSignature(head, "paraph/1/head\0" + recordHash(last), keys, "the head");
    checkContents(capsule);
    return "open";
  }
  must(proof && !head, "a sealed run needs a proof, and no head");
  checkProof(seal, proof, keys);
  if (last !== seal) {
    must(!contents && !values, "an erased run has no contents or values");
    return "erased";
  }
  checkContents(capsule);
  checkSeal(seal, capsule);
  return "sealed";
}

let verdict;
try {
  verdict = check(process.argv[2], process.argv.slice(3).flatMap(readKeys));
} catch (error) {
  verdict = error instanceof Failed ? "failed" : "unreadable";
  console.error(error.message);
}
console.log(verdict);
process.exitCode = { sealed: 0, failed: 1, unreadable: 2, open: 3, erased: 3 }[verdict];
