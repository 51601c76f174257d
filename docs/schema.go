// Package docs holds the parts of the manual that programs use.
package docs

import _ "embed" // for GraphSchema

// GraphSchema is the JSON Schema of a graph file, for editors.
//
//go:embed graph.schema.json
var GraphSchema string
