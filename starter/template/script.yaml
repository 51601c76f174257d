# The scripted model's replies at each node, in order. They ignore what it is told.
assistant:
  - tool: send_email
    args: {to: ada@example.com, body: Your order left our warehouse today.}
  - text: I asked to email Ada that her order is on its way.
