# Every shape that a diagram must lay out: branches, an inner graph, handlers and loops.
name: tangle
channels:
  ticket: {type: string}
  orders: {type: array, default: [1, 2, 3]}
  found:  {type: array}
  notes:  {type: array, reducer: append}
  reply:  {type: string}
  tries:  {type: integer}
models: {default: {provider: openai, model: m}}
tools:
  lookup: {exec: [lookup], approval: never}
  refund: {exec: [pay], approval: {quorum: 2, expires: 24h}}
start: prepare
nodes:
  prepare: {parallel: [fetch_all, screen], next: count}
  fetch_all: {each: {in: orders, node: fetch, output: found}}
  fetch: {tool: {name: lookup, args: {order: "{{ item }}"}}, onError: missing}
  missing: {set: {notes: "{{ error }}"}}
  screen:
    graph:
      definition:
        name: screening
        channels: {score: {type: integer}}
        start: rate
        nodes:
          rate: {set: {score: 3}, next: [{when: "score > 5", to: escalate}]}
          escalate: {gate: {subject: Go on}}
  count:
    set: {tries: "{{ tries + 1 }}"}
    next: [{when: "tries < 3", to: count}, {to: assistant}]
  assistant:
    agent: {system: You handle refunds., prompt: "{{ ticket }}", tools: [lookup, refund], output: reply}
    next: [{when: "size(reply) > 0", to: review}, {to: end}]
    onError: refuse
  review:
    gate: {subject: "Send this reply? {{ reply }}", onReject: assistant, expires: 1h, onExpire: refuse}
  refuse: {reject: The reply was not sent.}
