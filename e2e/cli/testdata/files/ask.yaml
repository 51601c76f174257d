name: ask
channels:
  text: {type: string, default: "Go on?"}
start: review
nodes:
  review:
    gate: {subject: "{{ text }}"}
