// Package graph defines agent graphs.
//
// A [Definition] comes from a YAML or JSON file ([Load], [Parse]) or from Go
// ([New]). Each way validates it and reports every mistake at once, as [Errors].
// docs/graph.md describes the file format.
package graph
