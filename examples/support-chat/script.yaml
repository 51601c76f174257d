triage:
  - text: I am sorry to hear that. What is the number of your order?
  - {tool: lookup_order, args: {order: ORD-8830}}
  - text: Thank you, I have found it. I will pass you on to refunds.
refunds:
  - text: I have asked for a refund of $80. It waits for a colleague's approval, so bear with me.
    calls: [{tool: refund, args: {order: ORD-8830, amount: 80}}]
  - text: A colleague has looked at your refund, and an email will confirm the outcome. Thank you for your patience.
