name: refund
description: Settle a ticket.
channels:
  ticket:   {type: string, required: true}
  passport: {type: string, default: "", noLog: true}
  orders:   {type: array, default: [9007199254740993, 1.50]}
  found:    {type: array}
  notes:    {type: array, reducer: append}
  screened: {type: object}
  reply:    {type: string}
models:
  default: {provider: openai, model: gpt-5-mini, apiKey: "${OPENAI_API_KEY}", temperature: 0}
tools:
  lookup_order:
    description: Fetch one order.
    input: {type: object, properties: {order: {type: integer}}, required: [order]}
    http: {method: GET, url: "${SHOP_URL}/orders/{{ args.order }}", headers: {X-Version: 1.10}}
    approval: never
    idempotent: true
  refund:
    description: Pay an order back.
    input: {type: object, properties: {order: {type: integer}, amount: {type: number}}}
    exec: [./refund.sh, --tries, 3, "{{ args.order }}"]
    approval: {when: "args.amount > 50", role: finance, quorum: 2, expires: 7d}
    reveal: []
mcp:
  files:
    command: [files-server]
    tools:
      read: {approval: never}
limits: {steps: 200}
redact:
  patterns: {STAFF: "E-[0-9]{6}"}
start: prepare
nodes:
  prepare:
    parallel: [fetch_all, screen]
    next: assistant
  fetch_all:
    each: {in: orders, node: fetch, output: found, limit: 4}
  fetch:
    tool: {name: lookup_order, args: {order: "{{ item }}"}}
    retry: 2
    onError: missing
  missing:
    set: {notes: "Order {{ item }}: {{ error }}"}
  screen:
    graph: {file: checks/screen.yaml, input: {passport: "{{ passport }}"}, output: screened}
  assistant:
    agent:
      system: |
        You handle refunds at the Café.
        Be brief.
      prompt: "{{ ticket }}"
      tools: [refund, files]
      output: reply
    timeout: 90s
    next:
      - {when: 'size(reply) > 0 && reply != "<none>"', to: review}
      - {to: end}
  review:
    gate: {subject: "Send this reply? {{ reply }}", onReject: refuse}
  refuse:
    reject: The reply was not sent.
