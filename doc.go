// Package paraph runs AI-agent graphs on Temporal, with approvals, redaction and
// signed evidence, from a Go program.
//
// An [App] is graphs with the Go tools, functions and models that they name.
// [Register] adds one to a Temporal worker of yours, and [Serve] gives it a
// worker of its own. A [Client] starts runs, decides their requests and exports
// their evidence. Package graph builds and loads graphs, package paraphtest runs
// them in tests, and package embedded provides a Temporal server in one line.
//
// The PARAPH_* environment variables apply here as they do to the commands.
package paraph
