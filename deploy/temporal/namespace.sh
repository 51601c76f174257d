#!/bin/sh
# Creates $TEMPORAL_NAMESPACE at $TEMPORAL_ADDRESS unless it exists, and waits
# until it can be used: the server takes some seconds to notice a new one.
set -eu

for _ in $(seq 60); do
	if temporal operator namespace describe --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1; then
		temporal workflow count >/dev/null && exit 0
	else
		temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 720h || true
	fi
	sleep 1
done
echo "namespace $TEMPORAL_NAMESPACE is not ready at $TEMPORAL_ADDRESS: see the temporal service's log" >&2
exit 1
