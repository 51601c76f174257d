package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
)

// refunds is where the sample graph's shop notes each payment.
const refunds = "examples/refund/refunds.log"

// runGraph plays the run to its end, whichever way that goes.
func (d *demo) runGraph() (view, error) {
	d.heading("Run the graph")
	switch d.graph {
	case invoicesGraph:
		if err := errors.Join(d.openBank(), d.hire()); err != nil {
			return view{}, err
		}
	case sampleGraph:
		d.say("An agent reads a support ticket, looks the order up, and asks to refund it.",
			"Looking is free. Paying needs a person, so the run will stop and wait for one.")
	default:
		d.say("The run will stop and wait wherever the graph needs a person.")
	}
	before := payments()
	v, err := d.follow()
	if err != nil {
		return v, err
	}
	if d.graph == sampleGraph {
		d.showPayments(before)
	} else if d.bank != nil {
		d.showStatement()
	}
	return v, nil
}

// follow starts the run, and returns once it is sealed.
func (d *demo) follow() (view, error) {
	cmd := d.command(append([]string{starter, "run", d.graph}, d.flags...)...)
	cmd.Stdin = os.Stdin
	var err error
	if d.attended {
		err = ended(cmd, cmd.Run())
	} else {
		err = d.standIn(cmd)
	}
	// A run that was rejected or failed exits 1, and has evidence like any other.
	v := look(d.run)
	if code := exitCode(err); !v.Sealed || code != 0 && code != 1 {
		return v, cmp.Or(err, errors.New("the run has not ended: join it with "+commandLine([]string{starter, "wait", d.run})))
	}
	return v, nil
}

func payments() string {
	log, _ := os.ReadFile(refunds) // there is none before the first payment
	return string(log)
}

func (d *demo) showPayments(before string) {
	d.heading("What the shop paid")
	added := strings.TrimPrefix(payments(), before)
	switch n := strings.Count(added, "\n"); n {
	case 0:
		d.say("Nothing: no refund was added to " + refunds + ".")
		return
	case 1:
		d.say("The shop notes every payment in " + refunds + ". This run made one:")
	default:
		d.say(fmt.Sprintf("The shop notes every payment in %s. There are %d new ones:", refunds, n))
	}
	d.say(strings.Split("  "+strings.ReplaceAll(strings.TrimSpace(added), "\n", "\n  "), "\n")...)
}
