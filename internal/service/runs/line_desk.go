package runs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Progress is how an outside agent's call stands. The zero Progress is that of one which the run has yet to take.
type Progress struct {
	// Name is what to wait for it by: its request's ID or, if it has had none, its run's and its own.
	Name string
	// Asking is set while it waits for people, and Unsure if they are asked whether it took effect.
	Asking, Unsure bool
	// Ready is set once Text is its result, masked.
	Ready, Failed bool
	Text          string

	reply int
	files []string
}

// RunOfCall returns the run that a Progress's Name names, or "".
func RunOfCall(name string) string {
	if run, ok := approval.RunOf(name); ok {
		return run
	}
	return name[:max(0, strings.LastIndexByte(name, '.'))]
}

type exchange struct{ Progress }

// desk is what a Line knows of its run.
type desk struct {
	connection string
	serving    *record.Serving
	node       string
	// ended says why the run takes no more calls.
	ended error
	// calls holds those that are not delivered, by ID. requests holds any that has had one, and replies those whose result is being made ready.
	calls, requests map[string]*exchange
	replies         map[int]*exchange
	// sent has, by the number of a message of ours, where its sender looks for its call.
	sent map[int]**exchange
	// told lists the deliveries that we have sent and no record shows. A message may be lost, so the next repeats them.
	told []int
}

func newDesk(connection string) desk {
	return desk{connection: connection, calls: map[string]*exchange{}, requests: map[string]*exchange{}, replies: map[int]*exchange{}, sent: map[int]**exchange{}}
}

func (d *desk) call(run, id string) *exchange {
	if d.calls[id] == nil {
		d.calls[id] = &exchange{Progress{Name: run + "." + id}}
	}
	return d.calls[id]
}

// take reads a record, and reports whether it may have changed anything.
func (d *desk) take(r record.Record) bool {
	switch content, _ := r.Content(); c := content.(type) {
	case record.Serving:
		d.serving, d.node = &c, r.Node()
	case record.Visit:
		maps.DeleteFunc(d.calls, func(_ string, x *exchange) bool { return x.Ready && slices.Contains(c.Delivered, x.reply) })
		d.told = slices.DeleteFunc(d.told, func(reply int) bool { return slices.Contains(c.Delivered, reply) })
		if c.Call != nil {
			x := d.call(r.Run, c.Call.ID)
			if waiter := d.sent[c.Number]; waiter != nil && c.Connection == d.connection {
				*waiter = cmp.Or(*waiter, x)
				delete(d.sent, c.Number)
			}
		}
		if c.Leaves {
			d.end(ErrNotServing)
		}
	case record.Opened:
		if c.For != "" {
			x := d.call(r.Run, c.For)
			x.Name, x.Asking, x.Unsure, d.requests[c.ID] = c.ID, true, c.Kind.Terms().Fact, x
		}
	case record.Closed:
		if x := d.requests[c.Request]; x != nil {
			x.Asking = false
		}
	case record.Reply:
		x := d.call(r.Run, c.For)
		x.reply, x.Text, x.Failed, d.replies[c.Call] = c.Call, c.Text, c.Failed, x
	case record.Replied:
		if x := d.replies[c.Call]; x != nil && c.Failure == nil {
			x.Ready, x.Text, x.files = true, cmp.Or(c.Saw, x.Text), c.Files
		}
		delete(d.replies, c.Call)
	case record.TimerFired:
		if c.Step != 0 && r.Node() == d.node {
			d.end(ErrNotServing)
		}
	case record.NodeStarted:
		if r.Node() == d.node && !c.Resumed { // the graph has come round to serving again
			*d = newDesk(d.connection)
		}
	case record.NodeFailed:
		if r.Node() == d.node {
			d.end(ending(r.Run, c.Status, c.Error))
		}
	case record.Sealed:
		d.end(ending(r.Run, c.Status, c.Error))
	case nil: // it has been erased
		d.end(ErrNotServing)
	default:
		return false
	}
	return true
}

func (d *desk) end(why error) { d.ended = cmp.Or(d.ended, why) }

func ending(run string, status record.Status, why string) error {
	if status == record.Completed {
		return ErrNotServing
	}
	return fmt.Errorf("run %s has ended as %s: %s", run, status, why)
}
