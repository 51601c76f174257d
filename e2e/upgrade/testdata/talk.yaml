name: talk
channels:
  message: {type: string}
models:
  default: {provider: openai, model: m, baseURL: "${MODEL_URL}"}
tools:
  lookup: {http: {method: POST, url: "${SHOP_URL}/lookup"}, approval: never}
  refund: {http: {method: POST, url: "${SHOP_URL}/refund"}, approval: never}
start: listen
nodes:
  listen:  {ask: {prompt: "How can I help?", output: message}, next: reply}
  reply:   {agent: {prompt: "{{ message }}", tools: [refund], conversation: chat}, next: pause}
  pause:   {wait: 1s, next: check}
  check:   {tool: {name: lookup}, next: outside}
  outside: {serve: {tools: [lookup]}}
