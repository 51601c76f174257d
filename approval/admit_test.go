package approval

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

func vote(by string, change ...func(*Vote)) Vote {
	v := Vote{Decision: Decision{Answer: Approve, By: by}, Assurance: Signed, At: noon, Roles: []string{"finance"}}
	for _, c := range change {
		c(&v)
	}
	return v
}

func answer(a Answer) func(*Vote)    { return func(v *Vote) { v.Answer = a } }
func key(k string) func(*Vote)       { return func(v *Vote) { v.Key = k } }
func person(p string) func(*Vote)    { return func(v *Vote) { v.Person = p } }
func at(d time.Duration) func(*Vote) { return func(v *Vote) { v.At = noon.Add(d) } }
func edit(v *Vote)                   { v.Args = json.RawMessage(`{}`) }
func result(v *Vote)                 { v.Result = json.RawMessage(`1`) }
func noRole(v *Vote)                 { v.Roles = []string{"support"} }
func signIn(subject string) func(*Vote) {
	return func(v *Vote) { v.Assurance, v.Key, v.Issuer, v.Subject = Authenticated, "worker", "idp", subject }
}

func TestAdmit(t *testing.T) {
	for name, c := range map[string]struct {
		kind Kind
		vote Vote
		want error
	}{
		"a second person":               {KindTool, vote("bob"), nil},
		"just in time":                  {KindTool, vote("bob", at(time.Hour-1)), nil},
		"at the deadline":               {KindTool, vote("bob", at(time.Hour)), ErrExpired},
		"the node":                      {KindTool, vote("Assistant"), ErrSelfApproval},
		"the starter":                   {KindTool, vote(" SAM "), ErrSelfApproval},
		"the starter rejects":           {KindTool, vote("sam", answer(Reject)), ErrSelfApproval},
		"the starter's other name":      {KindTool, vote("root", person("admin\nroot\nsam")), ErrSelfApproval},
		"no role":                       {KindTool, vote("bob", noRole), ErrNotAllowed},
		"no role, rejecting":            {KindTool, vote("bob", noRole, answer(Reject)), ErrNotAllowed},
		"the same name":                 {KindTool, vote("Alice@Example.com "), ErrAlreadyApproved},
		"the same key":                  {KindTool, vote("bob", key("a")), ErrAlreadyApproved},
		"the same person":               {KindTool, vote("al", person("al\nalice@example.com")), ErrAlreadyApproved},
		"the same sign-in":              {KindTool, vote("caroline", signIn("1")), ErrAlreadyApproved},
		"another sign-in by one worker": {KindTool, vote("dave", signIn("2")), nil},
		"an approver edits":             {KindTool, vote("alice@example.com", edit), nil},
		"an approver thinks again":      {KindTool, vote("alice@example.com", answer(Reject)), nil},
		"nobody":                        {KindTool, vote(" "), ErrMalformed},
		"an edit to a gate":             {KindGate, vote("bob", edit), ErrMalformed},
		"an edit with a rejection":      {KindTool, vote("bob", edit, answer(Reject)), ErrMalformed},
		"a result with an approval":     {KindTool, vote("bob", result), ErrMalformed},
		"happened, to a gate":           {KindGate, vote("bob", answer(Happened)), ErrMalformed},
		"approve, to an outcome":        {KindOutcome, vote("bob"), ErrMalformed},
		"happened with a result":        {KindOutcome, vote("bob", answer(Happened), result), nil},
		"not-happened with a result":    {KindOutcome, vote("bob", answer(NotHappened), result), ErrMalformed},
	} {
		r := Request{Kind: c.kind, RequestedBy: "assistant", StartedBy: "sam", OpenedAt: noon,
			Approvals: []Vote{vote("alice@example.com", key("a")), vote("carol", signIn("1"))}}
		r.Tighten(Rule{Role: "finance", Quorum: 3, Expires: time.Hour})
		if err := r.Admit(c.vote); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestGranted(t *testing.T) {
	for name, c := range map[string]struct {
		quorum int
		votes  []Vote
		want   bool
	}{
		"nobody, with no quorum set": {0, nil, false},
		"one of one":                 {0, []Vote{vote("a")}, true},
		"two of two":                 {2, []Vote{vote("a"), vote("b")}, true},
		"two sign-ins":               {2, []Vote{vote("a", signIn("1")), vote("b", signIn("2"))}, true},
		"one lost the role":          {2, []Vote{vote("a"), vote("b", noRole)}, false},
		"a rejection":                {1, []Vote{vote("a", answer(Reject))}, false},
		"the starter":                {1, []Vote{vote("a", person("a\nsam"))}, false},
		"past a tightened deadline":  {1, []Vote{vote("a", at(2*time.Hour))}, false},
		"a third vote joins two":     {2, []Vote{vote("a"), vote("b", key("k")), vote("A", key("k"))}, false},
	} {
		r := Request{Kind: KindGate, StartedBy: "sam", Role: "finance", Quorum: c.quorum, Approvals: c.votes, ExpiresAt: new(noon.Add(time.Hour))}
		if got := r.Granted(); got != c.want {
			t.Errorf("%s: granted is %v", name, got)
		}
	}
}

func TestQuorumCountsPeopleInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		r := Request{Kind: KindTool, Quorum: 1 + random.IntN(4)}
		people := map[int]bool{}
		for range random.IntN(8) {
			who := random.IntN(4)
			people[who] = true
			name := []string{"p%d", " P%d ", "alias%d"}[random.IntN(3)]
			r.Approvals = append(r.Approvals, vote(fmt.Sprintf(name, who), key(fmt.Sprint(who))))
		}
		if r.Granted() != (len(people) >= r.Quorum) {
			t.Fatalf("%d people, granted is %v: %+v", len(people), r.Granted(), r)
		}
	}
}

func TestTightenNeverLoosens(t *testing.T) {
	r := Request{Kind: KindTool, OpenedAt: noon}
	for _, step := range []struct{ rule, want Rule }{
		{Rule{}, Rule{Quorum: 1}},
		{Rule{Role: "finance", Quorum: 2, Expires: time.Hour}, Rule{Role: "finance", Quorum: 2, Expires: time.Hour}},
		{Rule{}, Rule{Role: "finance", Quorum: 2, Expires: time.Hour}},
		{Rule{Role: "", Quorum: 1, Expires: 2 * time.Hour}, Rule{Role: "finance", Quorum: 2, Expires: time.Hour}},
		{Rule{Role: "legal", Quorum: 3, Expires: time.Minute}, Rule{Role: "finance", Quorum: 2, Expires: time.Minute}},
		{Rule{Role: "legal"}, Rule{Role: "finance", Quorum: 2, Expires: time.Minute}},
	} {
		r.Tighten(step.rule)
		got := Rule{Role: r.Role, Quorum: r.Quorum}
		if r.ExpiresAt != nil {
			got.Expires = r.ExpiresAt.Sub(noon)
		}
		if got != step.want {
			t.Errorf("after %v: got %v, want %v", step.rule, got, step.want)
		}
	}
	if want := []Need{{Role: "finance", Quorum: 2}, {Role: "legal", Quorum: 3}}; !slices.Equal(r.Needs(), want) {
		t.Errorf("it needs %v, want %v", r.Needs(), want)
	}
	outcome := Request{Kind: KindOutcome, OpenedAt: noon}
	outcome.Tighten(Rule{Role: "finance", Quorum: 2, Expires: time.Hour})
	if outcome.Role != "finance" || outcome.Quorum != 1 || outcome.ExpiresAt != nil {
		t.Errorf("outcome: %+v", outcome)
	}
}

func TestRuleJSON(t *testing.T) {
	for text, rule := range map[string]Rule{`{}`: {}, `{"role":"finance","quorum":2,"expires":"24h0m0s"}`: {Role: "finance", Quorum: 2, Expires: 24 * time.Hour}} {
		var back Rule
		got, err := json.Marshal(rule)
		if err != nil || string(got) != text || json.Unmarshal(got, &back) != nil || back != rule {
			t.Errorf("%v: wrote %s, read %v (%v)", rule, got, back, err)
		}
	}
	for _, bad := range []string{`{"qorum":2}`, `{"expires":"soon"}`} {
		if json.Unmarshal([]byte(bad), new(Rule)) == nil {
			t.Errorf("accepted %s", bad)
		}
	}
}

func TestRefusalSurvivesJSON(t *testing.T) {
	for code, cause := range map[string]error{
		"self-approval": ErrSelfApproval, "already-resolved": ErrAlreadyResolved, "not-found": ErrNotFound,
		"not-granted": ErrNotGranted, "expired": ErrExpired, "already-approved": ErrAlreadyApproved,
		"not-allowed": ErrNotAllowed, "malformed": ErrMalformed, "unavailable": errors.New("disk full"),
	} {
		sent := fmt.Errorf("%w: and why", cause)
		var r Refusal
		if raw, err := json.Marshal(Refuse("id", "bob", noon, sent)); err != nil || json.Unmarshal(raw, &r) != nil {
			t.Fatal(code, err)
		}
		if r.Code != code || r.Err().Error() != sent.Error() || errors.Is(r.Err(), cause) == (code == "unavailable") {
			t.Errorf("%s: got %+v", code, r)
		}
	}
}

func TestSameName(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"Alice@Example.com ", "alice@example.com"}: true,
		{"JOS\u00c9", "jose\u0301"}:                 true,
		{"ΟΔΟΣ", "οδος"}:                            true,
		{"jose", "jos\u00e9"}:                       false,
		{"a b", "ab"}:                               false,
	} {
		if SameName(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}

func TestEachRuleNeedsItsOwnPeople(t *testing.T) {
	opened := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	r := Request{Kind: KindTool, OpenedAt: opened}
	r.Tighten(Rule{Quorum: 2})
	r.Tighten(Rule{Role: AnyOf("finance", "cfo"), Escalate: Escalation{After: time.Hour, Role: "board"}})
	vote := func(by string, after time.Duration, roles ...string) Vote {
		return Vote{Decision: Decision{By: by, Answer: Approve}, Roles: roles, At: opened.Add(after)}
	}
	for name, c := range map[string]struct {
		second  Vote
		granted bool
	}{
		"another with no role": {vote("b", 0), false},
		"one of the roles":     {vote("b", 0, "cfo"), true},
		"the board, early":     {vote("b", time.Hour-1, "board"), false},
		"the board, in time":   {vote("b", time.Hour, "board"), true},
	} {
		if r.Approvals = []Vote{vote("a", 0), c.second}; r.Granted() != c.granted {
			t.Errorf("%s: granted is %v", name, r.Granted())
		}
	}
}

func TestANameCountsUntilTheEndOfItsLastDay(t *testing.T) {
	roster, err := ParseRoster("r", []byte("a: {until: 2027-03-31}\nb: {}"))
	end := time.Date(2027, 4, 1, 0, 0, 0, 0, time.UTC)
	if err != nil || roster.At(end.Add(-1)).People("") != 2 || roster.At(end).People("") != 1 {
		t.Errorf("got %v, %v", roster, err)
	}
	if _, err := ParseRoster("r", []byte("a: {until: 31/03/2027}")); err == nil {
		t.Error("an ambiguous date was taken")
	}
}
