# yaml-language-server: $schema=../docs/graph.schema.json
#
# An agent reads a ticket, looks the order up, and asks to refund it.
# Looking is free. Paying waits for a person.
#
#   bin/starter run examples/refund.yaml --input examples/refund/input.json
#
# The model is scripted: it needs no key, and asks for the same refund whatever the ticket says.
# Add --model openai:NAME, with OPENAI_API_KEY set, and a real model works the ticket.
name: refund
description: Answer a support ticket, refunding its order if a person agrees.

channels:
  ticket: {type: string, required: true, description: What the customer wrote.}
  reply:  {type: string, description: The answer to the customer.}

models:
  default: {provider: scripted, script: refund/script.yaml}

tools:
  lookup_order:
    description: Fetch one order by its ID, such as ORD-8830.
    input:
      type: object
      properties: {order: {type: string}}
      required: [order]
    exec: [sh, refund/shop.sh, lookup, "{{ args.order }}"]
    approval: never
    idempotent: true # safe to repeat, so it may be retried

  refund:
    description: Pay an order back, in dollars.
    input:
      type: object
      properties: {order: {type: string}, amount: {type: number, exclusiveMinimum: 0}}
      required: [order, amount]
    # Each payment adds a line to refund/refunds.log.
    exec: [sh, refund/shop.sh, refund, "{{ args.order }}", "{{ args.amount }}"]
    approval: always # the default; or a rule, such as {when: "args.amount > 50", expires: 24h}

start: assistant
nodes:
  assistant:
    agent:
      system: >-
        You answer a shop's support tickets. Look the order up first. If it arrived damaged or never
        arrived, refund its total. Then write the customer a short reply that says what happened.
      # The customer's address reaches the model as a placeholder, such as [EMAIL_7f3a9c21].
      prompt: "{{ ticket }}"
      tools: [lookup_order, refund]
      output: reply
