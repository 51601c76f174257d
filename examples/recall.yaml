# yaml-language-server: $schema=../docs/graph.schema.json
#
# Refunds a list of orders at once, with `each`, `graph` and `parallel`. It uses no model.
# The small refund goes through; the two large ones wait side by side, each for its own decision.
#
#   bin/starter run examples/recall.yaml --set orders='["ORD-8830", "ORD-8831", "ORD-8832"]'
name: recall
description: Refund every order of a recalled batch.

channels:
  orders:  {type: array, required: true}
  results: {type: array, description: The final channels of each order's graph.}
  report:  {type: array, description: One line an order.}

start: all_orders
nodes:
  # Results come back in the order of the input, whichever finishes first.
  all_orders:
    each: {in: orders, node: one_order, output: results, limit: 4}
    next: summarise

  # Another file, run as part of this run and recorded in the same chain.
  one_order:
    graph: {file: recall/order.yaml, input: {order: "{{ item }}"}}

  summarise:
    set: {report: '{{ results.map(r, r.order + ": " + r.outcome) }}'}
