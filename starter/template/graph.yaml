# yaml-language-server: $schema=graph.schema.json
#
# An agent answers a customer. It may send an email only once a person approves.
name: NAME

channels:                     # the run's state; give values with --set or --input
  message:
    type: string
    default: "Where is my order? Please write to ada@example.com."
  summary: {type: string}

models:
  # Fixed replies, so that this runs with no API key. For a real model, pass
  # --model openai:MODEL or anthropic:MODEL, or write: {provider: openai, model: MODEL}
  default: {provider: scripted, script: SCRIPT}

tools:
  send_email:
    description: Send an email to the customer.
    input:                    # a JSON Schema for the arguments
      type: object
      properties: {to: {type: string}, body: {type: string}}
      required: [to, body]
    # A stand-in that only prints. Put your own program here, or use http: {url: …}
    exec: [echo, "Sent to {{ args.to }}"]
    approval: always          # or never, or a rule: {when: "size(args.body) > 200"}

start: assistant
nodes:
  assistant:
    agent:
      system: You answer customers by email, then say in one line what you did.
      prompt: "{{ message }}"
      tools: [send_email]
      output: summary
