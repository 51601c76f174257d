package main

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/starter/internal/mcpconfig"
)

// serverEntry is a server as an agent's configuration lists it.
type serverEntry struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

func (a *app) initGateway(from, target string) error {
	files, name, err := scaffold(cmp.Or(target, "gateway.yaml"))
	if err != nil {
		return exit.Usage(err)
	}
	g, err := mcpconfig.Convert(from, name)
	if err != nil {
		return exit.Usage(err)
	}
	// An agent's program starts the gateway in a folder, and with a PATH, of its own.
	settings, err := a.site.Settings()
	program, noProgram := os.Executable()
	graph, noGraph := filepath.Abs(files[0].path)
	home, noHome := filepath.Abs(settings.Home)
	if err = cmp.Or(err, noProgram, noGraph, noHome); err != nil {
		return err
	}
	entry := serverEntry{Command: program, Args: []string{"mcp", graph}, Env: map[string]string{"PARAPH_HOME": home}}
	if maps.Copy(entry.Env, g.Passed); g.Key == "servers" {
		entry.Type = "stdio"
	}
	config := map[string]map[string]serverEntry{g.Key: {name: entry}}
	written, err := create([]newFile{{files[0].path, g.YAML}, files[2]})
	if err != nil {
		return err
	}
	for _, note := range g.Notes {
		a.sayf("warning: %s\n", escape.Line(note))
	}
	if a.json {
		return a.printJSON(struct {
			Graph     string                            `json:"graph"`
			Files     []string                          `json:"files"`
			Entry     map[string]map[string]serverEntry `json:"entry"`
			Variables []mcpconfig.Variable              `json:"variables"`
		}{written[0], written, config, append([]mcpconfig.Variable{}, g.Variables...)})
	}
	a.sayf("Wrote %s, in which every tool asks.\n\nIn %s, put this in place of %s:\n\n", escape.Line(written[0]), escape.Line(from), escape.Line(strings.Join(g.Replaces, ", ")))
	a.printf("%s\n", escape.JSON(jsonv.Encode(config)))
	if len(g.Variables) > 0 {
		a.sayf("\nThe graph holds no credential. Before you delete the old entries, copy these values into the new one's env:\n")
		var rows [][]string
		for _, v := range g.Variables {
			rows = append(rows, []string{v.Name, "from " + v.From})
		}
		a.stderr.table("  ", rows)
	}
	a.sayf("\nTo see the calls that wait:\n  PARAPH_HOME=%s %s pending\n", escape.Line(escape.Shell(home)), escape.Line(escape.Shell(a.program)))
	return nil
}
