package approval

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func open(t *testing.T, e *Engine, r Request) string {
	t.Helper()
	r.Run, r.Node = "run", "assistant"
	r, err := e.Request(r)
	if err != nil {
		t.Fatal(err)
	}
	return r.ID
}

func TestEngineQuorum(t *testing.T) {
	e := Engine{Roster: roster(t, fmt.Sprintf(`
alice: {roles: [finance], keys: [%[1]q]}
al:    {roles: [finance], keys: [%[1]q]}
bob:   {roles: [finance]}
carol: {roles: [support]}`, publicKey(t, "alice")))}
	id := open(t, &e, Request{Role: "finance", Quorum: 2})
	for _, step := range []struct {
		by          string
		want, check error
	}{
		{"assistant", ErrNotAllowed, ErrNotGranted},
		{"carol", ErrNotAllowed, ErrNotGranted},
		{"al\u200bice", ErrMalformed, ErrNotGranted},
		{"Alice ", nil, ErrNotGranted},
		{"al", ErrAlreadyApproved, ErrNotGranted},
		{"bob", nil, nil},
		{"bob", ErrAlreadyResolved, nil},
	} {
		if _, err := e.Approve(id, step.by); !errors.Is(err, step.want) || !errors.Is(e.Check(id), step.check) {
			t.Fatalf("%q: got %v, then %v", step.by, err, e.Check(id))
		}
	}
	if len(e.Pending()) != 0 {
		t.Error("a granted request is still pending")
	}
}

func TestEngineEndings(t *testing.T) {
	var e Engine
	if _, err := e.Approve("other", "alice"); !errors.Is(err, ErrNotFound) || !errors.Is(e.Check("other"), ErrNotFound) {
		t.Errorf("unknown request: %v", err)
	}
	late := open(t, &e, Request{ExpiresAt: new(time.Now().Add(-time.Second))})
	if _, err := e.Approve(late, "alice"); !errors.Is(err, ErrExpired) || !errors.Is(e.Check(late), ErrNotGranted) {
		t.Errorf("expired request: %v, then %v", err, e.Check(late))
	}
	first, second := open(t, &e, Request{}), open(t, &e, Request{})
	if _, err := e.Reject(first, "alice", "no"); err != nil || !errors.Is(e.Check(first), ErrNotGranted) {
		t.Errorf("rejected request: %v, then %v", err, e.Check(first))
	}
	for range 2 * keptRefusals {
		if _, err := e.Approve(second, "assistant"); !errors.Is(err, ErrSelfApproval) {
			t.Fatal(err)
		}
	}
	if p := e.Pending(); len(p) != 1 || p[0].ID != second || len(p[0].Refused) != keptRefusals {
		t.Errorf("pending: %+v", p)
	}
}

func TestEngineSharesNoMemory(t *testing.T) {
	e := Engine{Roster: roster(t, "alice: {roles: [finance]}")}
	deadline := time.Now().Add(time.Hour)
	id := open(t, &e, Request{Role: "finance", Quorum: 2, ExpiresAt: &deadline, Approvals: []Vote{vote("smuggled")}})
	v, err := e.Approve(id, "alice")
	if err != nil {
		t.Fatal(err)
	}
	deadline, v.Roles[0] = time.Time{}, "changed"
	e.Pending()[0].Approvals[0].By = "changed"
	if got := e.Pending()[0].Approvals; len(got) != 1 || got[0].By != "alice" || got[0].Roles[0] != "finance" {
		t.Errorf("approvals: %+v", got)
	}
}

func TestEngineRefusesBadRequests(t *testing.T) {
	for want, r := range map[string]Request{
		"Run must be":    {Run: "a b", Node: "n"},
		"RequestedBy":    {Run: "r"},
		"needs a roster": {Run: "r", Node: "n", Quorum: 2},
		"not valid JSON": {Run: "r", Node: "n", Tool: "t", Args: []byte("{")},
		"gate and tool":  {Run: "r", Node: "n", Kind: KindOutcome},
	} {
		if _, err := new(Engine).Request(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEngineTakesOneOfRacingDecisions(t *testing.T) {
	var e Engine
	for range 50 {
		id := open(t, &e, Request{})
		var taken atomic.Int32
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				e.Pending()
				if _, err := e.Approve(id, fmt.Sprint("person", i)); err == nil {
					taken.Add(1)
				}
			})
		}
		wg.Wait()
		if taken.Load() != 1 {
			t.Fatalf("%d decisions were taken", taken.Load())
		}
	}
}
