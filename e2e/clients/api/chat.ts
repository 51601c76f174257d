// A customer's side of examples/support-chat. paraph.ts is generated from a worker's OpenAPI document.
// Usage: PARAPH_API=URL PARAPH_TOKEN=TOKEN node chat.js RUN MESSAGE...
import { EventSourceParserStream } from "eventsource-parser/stream";
import createClient from "openapi-fetch";
import type { components, paths } from "./paraph.js";

type Schemas = components["schemas"];

const [id, ...messages] = process.argv.slice(2);
const api = createClient<paths>({ baseUrl: process.env.PARAPH_API, headers: { Authorization: `Bearer ${process.env.PARAPH_TOKEN}` } });

function must<T>(answer: { data?: T; error?: Schemas["Problem"] }): NonNullable<T> {
  if (!answer.data) throw new Error(`${answer.error?.code}: ${answer.error?.detail}`);
  return answer.data;
}

// Each turn has a stream of its own, which goes on from the last, as after a lost connection.
let last: string | undefined;

async function untilAsked(): Promise<string | undefined> {
  const body = must(await api.GET("/v1/runs/{id}/events", { params: { path: { id }, header: { "Last-Event-ID": last } }, parseAs: "stream" }));
  for await (const event of body.pipeThrough(new TextDecoderStream() as TransformStream<Uint8Array, string>).pipeThrough(new EventSourceParserStream())) {
    if (event.event === "problem") throw new Error(event.data);
    if (event.event === "text") {
      const part: Schemas["Text"] = JSON.parse(event.data);
      process.stdout.write(part.text + (part.end ? "\n" : ""));
      continue;
    }
    const record: Schemas["Event"] = JSON.parse(event.data);
    if (record.seq !== Number(last ?? -1) + 1) throw new Error(`record ${record.seq} came after ${last}`);
    last = event.id;
    if (record.kind === "request.opened") return record.request;
  }
}

must(await api.POST("/v1/runs", { body: { graph: "support-chat", id } }));
for (let request; (request = await untilAsked()); ) {
  const [open] = must(await api.GET("/v1/requests", { params: { query: { run: id } } })) ?? [];
  if (open.kind === "question") {
    must(await api.POST("/v1/requests/{id}", { params: { path: { id: request } }, body: { answer: messages.shift() } }));
  } else {
    const { error } = await api.POST("/v1/requests/{id}", { params: { path: { id: request } }, body: { decision: "approve" } });
    console.log(`(${open.subject}: ${error?.code})`);
  }
}
const run = must(await api.GET("/v1/runs/{id}", { params: { path: { id } } }));
console.log(`(${run.status}, started by ${run.startedBy})`);
