// Package bench measures Paraph beside a hand-written Temporal workflow that makes
// the same calls with no governance, on the same server. It holds only benchmarks:
// docs/performance.md has the method and the figures.
package bench
