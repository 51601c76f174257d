package runstate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Summary is a run as lists show it.
type Summary struct {
	ID        string        `json:"run"`
	Graph     string        `json:"graph"`
	Status    record.Status `json:"status"`
	StartedBy string        `json:"startedBy"`
	StartedAt time.Time     `json:"startedAt"`
	UpdatedAt time.Time     `json:"updatedAt"`
	Records   int64         `json:"records"`
	Sealed    bool          `json:"sealed"`
	Erased    bool          `json:"erased,omitempty"`
	// Forgotten is set once its masked values have been destroyed, with its records kept.
	Forgotten bool `json:"personalDataErased,omitempty"`
	// Execution is Temporal's ID of the one that carries the run, or last did.
	Execution string `json:"execution,omitempty"`
	// Expired lists the requests past their deadline that no worker has closed yet. Only a View, and the runs command, have it.
	Expired []string `json:"expired,omitempty"`
}

// View is the state of a run.
type View struct {
	Summary
	Channels record.Values      `json:"channels"`
	Pending  []approval.Request `json:"pending"`
	Error    string             `json:"error"`
	// Code types the error, where a program may want to tell: see record.Failure.
	Code      string                  `json:"code,omitempty"`
	Decisions []approval.Vote         `json:"decisions"`
	Refused   []approval.Refusal      `json:"refused"`
	Usage     map[string]record.Usage `json:"usage"`
	// Uncounted lists the places in Decisions of the approvals that a change of rule or roster, or a later edit, undid.
	Uncounted []int `json:"uncounted,omitempty"`
	// Outages holds, by node, the last failed attempt of each model call that is still being tried.
	Outages map[string]record.ModelWaiting `json:"outages,omitempty"`
	// Until is the next time at which a wait node goes on.
	Until time.Time `json:"until,omitzero"`
	// Retries is the failed run that this one goes on from, and RetriedBy the run that went on from this one.
	Retries   string `json:"retries,omitempty"`
	RetriedBy string `json:"retriedBy,omitempty"`
	// Scripted is set if any reply came from a script and not from a model.
	Scripted bool `json:"scripted"`
}

// View adds what the records say to a summary. The channels of a run with no result are the Machine's to give.
func (r *Run) View(s Summary, now time.Time) View {
	v := View{
		Summary: s, Channels: record.Values{}, Usage: map[string]record.Usage{}, Outages: r.Outages, Scripted: r.Scripted,
		Decisions: append([]approval.Vote{}, r.Decisions...), Refused: append([]approval.Refusal{}, r.Refused...),
	}
	maps.Copy(v.Usage, r.Usage)
	if v.Until = r.Until(); r.Started.Retries != nil {
		v.Retries = r.Started.Retries.Run
	}
	for i, vote := range r.Decisions {
		if q := r.byID[vote.Request]; q != nil && !r.Counted(q, vote) {
			v.Uncounted = append(v.Uncounted, i)
		}
	}
	var expired []approval.Request
	v.Pending, expired = r.Unclosed(now)
	for _, q := range expired {
		v.Expired = append(v.Expired, q.ID)
	}
	if f := r.Result; f != nil {
		v.Channels, v.Error, v.Code = f.Channels, f.Error, f.Code
	}
	if r.Seal != nil {
		v.Error, v.Code = r.Seal.Error, cmp.Or(r.Seal.Code, v.Code)
	}
	return v
}

// Retriable says why no run can go on from one with this status and so many records, or returns nil.
func Retriable(status record.Status, erased bool, records int64) error {
	switch {
	case !status.Over():
		return errors.New("it has not ended")
	case status != record.Failed:
		return fmt.Errorf("it ended as %s, and only a run that failed goes on", status)
	case erased:
		return errors.New("its contents or its personal data have been erased")
	case records < 2:
		return errors.New("it failed before it began; start a new run")
	}
	return nil
}

// Until is the next time at which a wait node goes on, or zero.
func (r *Run) Until() time.Time {
	if len(r.Waits) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(slices.Collect(maps.Values(r.Waits)), time.Time.Compare)
}

// Retriable reports whether it is worth telling people that they can go on from the run. A limit would only be met again.
func (v View) Retriable() bool {
	return Retriable(v.Status, v.Erased || v.Forgotten, v.Records) == nil && v.RetriedBy == "" && v.Code != record.CodeLimit
}
