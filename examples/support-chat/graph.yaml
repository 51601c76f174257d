# yaml-language-server: $schema=../../docs/graph.schema.json
#
# A chat with a customer. One agent finds out which order it is about, and hands
# the conversation to another, whose refund waits for a person.
#
#   bin/starter run examples/support-chat/graph.yaml
#
# The model is scripted: it needs no key, and says the same whatever you type.
# Add --model openai:NAME, with OPENAI_API_KEY set, to talk to a real one.
name: support-chat
description: Talk with a customer about an order, and refund it if a person agrees.

channels:
  message: {type: string, description: What the customer last wrote.}
  answer:  {type: string, default: "Hello! How can I help?", description: What the customer was last told.}

models:
  default: {provider: scripted, script: script.yaml}

tools:
  lookup_order:
    description: Fetch one order by its ID, such as ORD-8830.
    input: {type: object, properties: {order: {type: string}}, required: [order]}
    exec: [sh, ../refund/shop.sh, lookup, "{{ args.order }}"]
    approval: never
    idempotent: true
  refund:
    description: Pay an order back, in dollars. A colleague must approve it first.
    input:
      type: object
      properties: {order: {type: string}, amount: {type: number, exclusiveMinimum: 0}}
      required: [order, amount]
    exec: [sh, ../refund/shop.sh, refund, "{{ args.order }}", "{{ args.amount }}"]
    subject: "Refund {{ args.amount }} for order {{ args.order }}"

start: listen
nodes:
  listen:
    ask: {prompt: "{{ answer }}", output: message, expires: 1h, onExpire: end}
    next: triage
  triage:
    agent:
      system: You greet a shop's customers. Ask which order they are writing about, and look it up once you know.
      prompt: "{{ message }}"
      conversation: chat
      tools: [lookup_order]
      output: answer
    next:
      - {when: "run.calls.lookup_order.exists(c, c.status == 'ok')", to: refunds}
      - {to: listen}
  refunds:
    agent:
      system: >-
        You take over a customer whose order has been found. If it arrived damaged or never arrived, refund its total.
        As you call refund, tell the customer that it waits for a colleague's approval. Then say how it ended.
      prompt: The conversation is now yours.
      conversation: chat
      tools: [refund]
      output: answer
