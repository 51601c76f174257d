package e2etest

import (
	"testing"
	"time"
)

// Patience bounds every wait. It is long because only a failing test reaches it.
const Patience = 2 * time.Minute

// Eventually polls until cond holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	if !poll(cond) {
		t.Fatalf("waited %v for %s", Patience, what)
	}
}

// poll backs off, since a condition may start a process each time.
func poll(cond func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; !cond(); pause = min(2*pause, 400*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
