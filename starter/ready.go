package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/home"
)

// self is how another shell runs this program on the same runs. Settings that
// can hold a password are left for that shell to have.
func (a *app) self() string {
	var words []string
	for _, name := range []string{"PARAPH_HOME", "PARAPH_TASK_QUEUE", "TEMPORAL_ADDRESS", "TEMPORAL_NAMESPACE", "TEMPORAL_PROFILE"} {
		value := strings.TrimSpace(os.Getenv(name))
		if value == "" {
			continue
		}
		if name == "PARAPH_HOME" {
			if value = absolute(value); value == absolute(".paraph") {
				continue
			}
		}
		words = append(words, name+"="+escape.Shell(value))
	}
	return escape.Line(strings.Join(append(words, escape.Shell(a.program)), " "))
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// ways are the ways in which a reader can answer a request.
type ways struct {
	self string
	// signed is set under a roster.
	signed bool
	// server is zero where none will be there to reach.
	server home.Host
	// run is that of the request, where server has a UI.
	run runstate.Summary
}

// shortest keeps starter and the inbox, for a list of requests.
func (w ways) shortest() ways {
	w.server.Address, w.server.UI = "", ""
	return w
}

// links returns the label and address of each page that shows the request.
func (w ways) links(r approval.Request) (rows [][]string) {
	if w.server.Inbox != "" {
		rows = append(rows, []string{"Inbox", narrate.InboxLink(w.server.Inbox, r.ID)})
	}
	if w.server.UI != "" {
		rows = append(rows, []string{"Web UI", narrate.TemporalLink(w.server.UI, w.server.Namespace, w.run)})
	}
	return rows
}

// signals returns the commands that say yes through Temporal's own tools.
func (w ways) signals(r approval.Request) []string {
	if w.server.Address == "" {
		return nil
	}
	data := escape.Shell(narrate.Signal(r))
	if w.signed {
		data = `"$(` + narrate.Starter(w.self, r, true)[0] + ` --print)"`
	}
	server := "--address " + escape.Shell(w.server.Address)
	if w.server.Namespace != "default" {
		server += " --namespace " + escape.Shell(w.server.Namespace)
	}
	return []string{
		"temporal workflow signal " + server + " -w " + r.Run + " --name " + wire.ApprovalSignal + " -i " + data,
		"tctl " + server + " workflow signal -w " + r.Run + " -n " + wire.ApprovalSignal + " -i " + data,
	}
}

// answers writes the links and ready commands for a request.
func (p page) answers(r approval.Request, w ways) {
	if links := w.links(r); len(links) > 0 {
		p.printf("\n")
		p.table("  ", links)
	}
	how, again := "To answer:", "Or send the signal yourself:"
	if narrate.Sample(r) == sign.SampleName {
		how, again = "To answer, with your name in place of "+sign.SampleName+":", "Or send the signal yourself, again with your name:"
	}
	p.commands(how, narrate.Starter(w.self, r, w.signed))
	p.commands(again, w.signals(r))
}

func (p page) commands(title string, commands []string) {
	if len(commands) > 0 {
		p.printf("\n  %s\n", p.paint(faint, title))
	}
	for _, command := range commands {
		p.printf("    %s\n", escape.Line(command))
	}
}
