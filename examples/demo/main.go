// Command demo plays one governed run from start to end with the commands in
// bin/, and shows each command as it goes. `make demo` builds those and runs it.
//
//	make demo
//	make demo ARGS='--model openai:NAME'
//	make demo ARGS='my-graph.yaml --input my-input.json'
//
// Its arguments are those of `starter run`, and the graph may be left out.
package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/examples/invoices/bank"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

const (
	starter     = "bin/starter"
	verify      = "bin/verify"
	sampleGraph = "examples/refund.yaml"
	sampleInput = "examples/refund/input.json"
)

const usage = `Usage: make demo ARGS='[GRAPH] [flags of starter run]'

With no GRAPH it runs ` + sampleGraph + `, on a sample ticket unless you give --input or --set.
With no terminal the demo approves every request itself, whatever the graph.

  make demo ARGS='--model openai:` + catalog.SampleOpenAI + `'
  make demo ARGS='--set ticket=@ticket.txt'
  make demo ARGS='examples/docqa.yaml --input examples/docqa/input.json'
`

// A demo is one run and the way it is told.
type demo struct {
	stage
	graph, run string
	flags      []string // of starter run
	// bank is set for the invoices example, and so is office, the home that holds its roster.
	bank   *bank.Bank
	office string
	// objection, if set, is why the stand-in for a person rejects.
	objection string
}

func main() {
	// Ctrl-C reaches the command that is playing too. It gets to stop in good order.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if err := play(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", escape.Line(err.Error()))
		os.Exit(max(exitCode(err), 1))
	}
}

func play(args []string) error {
	if slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		fmt.Print(usage)
		return nil
	}
	for _, program := range []string{starter, verify} {
		if _, err := os.Stat(program); err != nil {
			return fmt.Errorf("%s is missing: run make demo in the top folder of the checkout", program)
		}
	}
	d := newDemo(args)
	v, err := d.runGraph()
	if err != nil {
		return err
	}
	if err := d.showEvidence(); err != nil {
		return err
	}
	events := []string{starter, "events", d.run}
	if d.bank != nil {
		if err := d.showMail(); err != nil {
			return err
		}
		events = append([]string{"env", "PARAPH_HOME=" + d.office}, events...)
	}
	d.heading("What next")
	d.suggest("every step of this run", events...)
	target := "invoices"
	if d.bank == nil { // the bank closes with the demo
		target = "demo"
		d.suggest("stay up, to browse it in Temporal's web UI", "bin/worker", d.graph)
	}
	d.suggest("a graph of your own to start from", starter, "init")
	if v.Scripted {
		d.suggest("a real model, with OPENAI_API_KEY set", "make", target, "ARGS=--model openai:"+catalog.SampleOpenAI)
	}
	if v.Status == "failed" {
		return errors.New("the run failed, as its evidence records: " + v.Error)
	}
	return nil
}

// newDemo fills in what the arguments leave out.
func newDemo(args []string) *demo {
	d := &demo{stage: newStage(), graph: sampleGraph}
	for i, arg := range args {
		isValue := i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") && !slices.Contains(switches, args[i-1])
		if isValue || strings.HasPrefix(arg, "-") {
			d.flags = append(d.flags, arg)
		} else {
			d.graph = arg
		}
	}
	if d.flag("--input") == "" && d.flag("--set") == "" {
		d.flags = append(d.flags, samples[d.graph]...)
	}
	// Whoever starts a run cannot approve it, and the approver is to be you.
	if d.flag("--as") == "" {
		d.flags = append(d.flags, "--as", "support-bot")
	}
	if d.run = d.flag("--id"); d.run == "" {
		d.run = "demo-" + strings.ToLower(rand.Text()[:6])
		d.flags = append(d.flags, "--id", d.run)
	}
	return d
}

// samples give the input of the graphs that the demo knows.
var samples = map[string][]string{sampleGraph: {"--input", sampleInput}, invoicesGraph: {"--set", sampleInvoice}}

// switches are the flags of starter run that take no value.
var switches = []string{"--json", "--no-wait", "--reveal"}

func (d *demo) flag(name string) string {
	for i, arg := range d.flags {
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			return value
		}
		if arg == name && i+1 < len(d.flags) {
			return d.flags[i+1]
		}
	}
	return ""
}
