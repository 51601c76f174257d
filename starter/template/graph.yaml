# yaml-language-server: $schema=graph.schema.json
#
# An agent answers a customer. Email goes outside only once a person approves.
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
    approval:                 # every rule that holds applies; if none does, the call runs unasked
      - {when: "!args.to.endsWith('@our-company.example')", why: It goes outside.}
      # A limit on each call can be split over many calls. A total cannot.
      - {total: {per: args.to, within: 24h, over: 3}, why: More than three a day to one address.}

start: assistant
nodes:
  assistant:
    agent:
      system: You answer customers by email, then say in one line what you did.
      prompt: "{{ message }}"
      tools: [send_email]
      output: summary
