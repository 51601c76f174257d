// Package simulate plays a graph on the Machine for tests, with no Temporal, no
// ledger and no clock. Models, tools and people follow a Script, or the test
// answers them one by one. The records can be signed into a chain and a capsule.
//
// Masking and policy are the worker's own. The run's key is fixed, so the same script always gives the same bytes.
package simulate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/machine"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Epoch is when a simulated run starts.
var Epoch = time.Date(2026, 1, 31, 9, 30, 0, 0, time.UTC)

// Script is the world as a run meets it. Its values are real ones: they are masked on the way in.
type Script struct {
	Run       string    // default "run-1"
	StartedBy string    // default "sam"
	Input     string    // a JSON object
	At        time.Time // default Epoch
	Machine   int       // default record.Version
	// Replies holds each agent node's replies, by the node's path. See Say and Call.
	Replies map[string][]record.ModelReplied
	// Results holds what each tool or function returns. The last one repeats. See Return.
	Results map[string][]record.Returned
	// Decisions holds the votes on each node's requests, by the node's path. See Approve and Reject.
	Decisions map[string][]approval.Vote

	Listed map[string][]record.Tool
	Pure   []string
	Roster bool
	// Vault, if set, is the run's own in a real ledger.
	Vault *mask.Vault
	// Reload passes the Machine through JSON after every event.
	Reload bool
}

// Run is a simulated run.
type Run struct {
	Machine *machine.Machine
	Now     time.Time
	Records []record.Record
	// InFlight lists the unanswered commands, oldest first.
	InFlight []Command
	// Today is the graph that the worker serves now. Replace it to change the policy.
	Today *graph.Definition
	// Sent holds the arguments that tools got, by the place of each call's record.
	Sent map[int64]json.RawMessage
	// Prompts holds the messages that models got, likewise.
	Prompts map[int64][]string
	// Result is set once the run has finished.
	Result *record.Finished

	script  Script
	vault   *mask.Vault
	masking mask.Config
	// played counts the entries of each list in the script that are used up.
	played map[string]int
}

// Start begins a run, and answers none of its commands.
func Start(def *graph.Definition, s Script) (*Run, error) {
	s.Run, s.StartedBy = cmp.Or(s.Run, "run-1"), cmp.Or(s.StartedBy, "sam")
	r := &Run{Machine: new(machine.Machine), Now: cmp.Or(s.At, Epoch), Today: def, Sent: map[int64]json.RawMessage{}, Prompts: map[int64][]string{}, script: s, played: map[string]int{}}
	input := record.Values{}
	stored, err := jsonv.Canonical([]byte(cmp.Or(s.Input, "{}")))
	if err == nil {
		err = json.Unmarshal(stored, &input)
	}
	if err != nil {
		return nil, fmt.Errorf("the input: %w", err)
	}
	r.vault, r.masking = cmp.Or(s.Vault, mask.NewVault(mask.Scratch{}, s.Run, make([]byte, 32))), mask.Config{NoLog: def.HasNoLog(), Memory: new(mask.Memory), Cache: mask.NewCache()}
	input = must(r.witness().Channels(ctx, input, def.NoLog()))
	return r, r.Apply(record.KindStarted, record.Started{
		Machine: cmp.Or(s.Machine, record.Version), Run: s.Run, Source: def.Name, StartedBy: s.StartedBy, Assurance: approval.Asserted,
		Input: input, Graph: jsonv.Encode(def), Listed: s.Listed, Pure: s.Pure, Nonce: nonce(s.Run), Roster: s.Roster,
	})
}

// Play runs a graph until it ends, or waits for a decision that the script does not have.
func Play(def *graph.Definition, s Script) (*Run, error) {
	r, err := Start(def, s)
	if err != nil {
		return nil, err
	}
	return r, r.Play()
}

// Play answers commands oldest first, then requests, each a second after the last.
// A scripted decision that is refused is recorded as that, and is no error.
func (r *Run) Play() error {
	for {
		var err error
		switch {
		case r.Machine.Busy():
			err = r.Continue()
		case len(r.InFlight) > 0:
			r.Now = r.Now.Add(time.Second)
			err = r.Answer(r.InFlight[0])
		default:
			vote, ok := r.nextVote()
			if !ok {
				return nil
			}
			r.Now = r.Now.Add(time.Second)
			_, err = r.Decide(vote)
		}
		if err != nil {
			return err
		}
	}
}

// Apply gives the Machine one event, exactly as it is.
func (r *Run) Apply(kind record.Kind, content any) error {
	records, err := r.Machine.Apply(r.Now, record.New(kind, content))
	if err != nil {
		return err
	}
	for _, next := range records {
		next.Time, next.Seq = r.Now, int64(len(r.Records))
		r.Records = append(r.Records, next)
		switch {
		case next.Kind.Answer() != "":
			c := record.Read[Command](next)
			c.Record = next
			r.InFlight = append(r.InFlight, c)
		case next.Kind == record.KindFinished:
			r.Result = new(record.Read[record.Finished](next))
		case next.Kind.IsEvent():
			r.InFlight = slices.DeleteFunc(r.InFlight, func(c Command) bool {
				return c.Kind.Answer() == next.Kind && c.Call == record.Read[record.Answer](next).Call
			})
		}
	}
	if !r.script.Reload {
		return nil
	}
	state := jsonv.Encode(r.Machine)
	r.Machine = new(machine.Machine)
	return json.Unmarshal(state, r.Machine)
}

// Continue sets a busy Machine going again.
func (r *Run) Continue() error { return r.Apply(record.KindContinued, record.Continued{}) }

// Cancel stops the run. Commands in flight are still to be answered.
func (r *Run) Cancel() error {
	return r.Apply(record.KindStopped, record.Stopped{Status: record.Cancelled, Error: "the run was cancelled"})
}

func nonce(run string) string { return "nonce of " + run }
