# yaml-language-server: $schema=../../docs/graph.schema.json
#
# One order of recall.yaml. An inner graph has its own channels and tools.
name: recall-order

channels:
  order:    {type: string, required: true}
  details:  {type: object}
  delivery: {type: object}
  outcome:  {type: string}

tools:
  lookup:   {exec: [sh, ../refund/shop.sh, lookup, "{{ args.order }}"], approval: never, idempotent: true}
  delivery: {exec: [sh, ../refund/shop.sh, delivery, "{{ args.order }}"], approval: never, idempotent: true}
  refund:
    exec: [sh, ../refund/shop.sh, refund, "{{ args.order }}", "{{ args.amount }}"]
    approval: {when: "args.amount > 50"}

start: gather
nodes:
  gather:
    parallel: [get_details, get_delivery]
    onError: failed
    next: pay
  get_details:
    tool: {name: lookup, args: {order: "{{ order }}"}, output: details}
  get_delivery:
    tool: {name: delivery, args: {order: "{{ order }}"}, output: delivery}

  # Without onReject, one rejection would end the whole run and withdraw the other requests.
  pay:
    tool: {name: refund, args: {order: "{{ order }}", amount: "{{ details.total }}"}, onReject: declined}
    next: paid

  paid:
    set:
      outcome: 'refunded ${{ details.total }}; {{ delivery.delivered ? "collect the" : "do not ship the" }} {{ details.item }}'
  declined:
    set: {outcome: not refunded}
  failed:
    set: {outcome: "{{ error }}"}
