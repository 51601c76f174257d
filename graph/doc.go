// Package graph defines agent graphs and steps them.
//
// A [Definition] comes from a YAML or JSON file ([Load], [Parse]) or from Go
// ([New]). Each way validates it and reports every mistake at once, as [Errors].
// A [Machine] runs a Definition with no clock and no I/O, so the same code
// drives a live run and its replay. docs/graph.md describes the file format.
package graph
