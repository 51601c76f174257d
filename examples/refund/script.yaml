# The scripted model's replies, in order. It cannot read the decision,
# so its last reply is worded to be true whichever way that goes.
assistant:
  - {tool: lookup_order, args: {order: ORD-8830}}
  - {tool: refund, args: {order: ORD-8830, amount: 80}}
  - {text: Sorry about the teapot. I found order ORD-8830 and asked our team to refund the $80.}
