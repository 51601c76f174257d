#!/bin/sh
# A pretend shop with three orders, as the tools of refund.yaml and recall.yaml.
# What a tool prints is its result. A non-zero exit is a failure, which the agent gets to read.
#
#   sh shop.sh lookup ORDER | delivery ORDER | refund ORDER AMOUNT
set -eu
action=${1-} order=${2-}

case $order in
ORD-8830) item=teapot total=80 customer=maya@example.com delivered=true ;;
ORD-8831) item=mug total=12 customer=tomas@example.com delivered=true ;;
ORD-8832) item=kettle total=140 customer=imani@example.com delivered=false ;;
*)
	echo "There is no such order. The shop has ORD-8830, ORD-8831 and ORD-8832." >&2
	exit 1
	;;
esac

case $action in
lookup)
	printf '{"order": "%s", "item": "%s", "total": %s, "customer": "%s"}\n' "$order" "$item" "$total" "$customer"
	;;
delivery)
	printf '{"delivered": %s}\n' "$delivered"
	;;
refund)
	# The shop does not guard against paying twice: a repeated call would show as a second line.
	case $0 in */*) cd "${0%/*}" ;; esac
	if [ -w . ]; then # a read-only copy, as in a container, keeps no log
		printf 'refunded $%s for %s (call %s)\n' "$3" "$order" "${PARAPH_IDEMPOTENCY_KEY-by hand}" >>refunds.log
	fi
	printf '{"order": "%s", "refunded": %s}\n' "$order" "$3"
	;;
*)
	echo "The actions are lookup, delivery and refund." >&2
	exit 2
	;;
esac
