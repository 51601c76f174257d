package gateway

import "testing"

func TestTwoClientsThatArriveAtOnceCannotHoldOneRun(t *testing.T) {
	h, first, second := NewHTTP(nil, nil), new(session), new(session)
	defer h.Close()
	failed := h.arrive(first)
	defer h.arrive(second)()
	if !h.hold(first, "open") || h.hold(second, "open") {
		t.Error("the run should go to the first alone")
	}
	if failed(); !h.hold(second, "open") {
		t.Error("a client that got no session still holds the run")
	}
}
