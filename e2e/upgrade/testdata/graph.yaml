name: sample
channels:
  ticket:   {type: string, required: true}
  passport: {type: string, noLog: true}
  hurry:    {type: boolean}
  reply:    {type: string}
  review:   {type: object}
  checks:   {type: array}
models:
  default: {provider: openai, model: m, baseURL: "${MODEL_URL}"}
tools:
  lookup: {http: {method: POST, url: "${SHOP_URL}/lookup"}, approval: never, idempotent: true}
  refund: {http: {method: POST, url: "${SHOP_URL}/refund"}}
start: both
nodes:
  both:
    parallel: [identity, screening]
    next:
      - {when: "hurry && size(passport) > 0", to: hurried}
      - {to: assistant}
  identity:
    tool: {name: lookup, args: {passport: "{{ passport }}"}}
  screening:
    each: {in: "[1, 2]", node: screen, output: checks}
  screen:
    tool: {name: lookup, args: {list: "{{ item }}"}}
  hurried:
    gate: {subject: "Hurry?", expires: 1s}
  assistant:
    agent: {prompt: "{{ ticket }}", tools: [refund], output: reply}
    next: review
  review:
    gate: {subject: "Send this? {{ reply }}", output: review}
