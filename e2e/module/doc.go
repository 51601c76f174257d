// Package module tests Paraph as a Go module: what its packages link, and that a
// fresh module outside the checkout can get it, and build and run the examples.
package module
