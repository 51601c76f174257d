name: pay
channels:
  to:      {type: string, default: ada@example.com}
  amount:  {type: number, default: 80}
  receipt: {type: string}
tools:
  pay:
    exec: [sh, -c, 'cat >> paid.log; echo >> paid.log; printf paid']
    editable: [amount]
start: pay
nodes:
  pay:
    tool: {name: pay, args: {to: "{{ to }}", amount: "{{ amount }}"}, output: receipt}
