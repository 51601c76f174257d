// Package upgrade holds what earlier releases stored, and tests that this build
// carries on from it. Each folder in testdata is one frozen sample: a home with a
// waiting run, workflow histories, and capsules. A sample never changes. To add one:
//
//	go test ./e2e/upgrade -run Freeze -freeze NAME
package upgrade
