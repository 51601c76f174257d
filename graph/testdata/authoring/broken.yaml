name: broken
channels:
  passport: {type: string, nolog: true}
  amount:   {type: number, default: "0"}
  reply:    {type: string, required: yes}
tools:
  pay:
    input: {type: object, properties: {amount: {type: number}}}
    exec: ./pay.sh
    approval: {when: "args.amuont > 50", expires: 24}
start: draft
nodes:
  draft:
    agent:
      prompt: {{ passport }}
      tools: [pai]
      output: amount
    next:
      - {when: 'amount > "50"', to: reviex}
      - when: ! reply
        to: end
  review:
    gate: {subject: "Send {{ replay }}?"}
    gate: {subject: Again}
