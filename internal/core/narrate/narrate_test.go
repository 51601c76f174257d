package narrate_test

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate/random"
)

func init() { _ = flag.Set("rapid.seed", "1") } // rapid defines the flag

func TestAnAccountTellsEachDecisionAndOnlyTheCallsThatWereMade(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := random.Start(t, random.Graph(t), false)
		w.Trouble()
		w.Finish()
		evidence, err := w.Evidence()
		if err != nil {
			t.Fatal(err)
		}
		account, err := narrate.AccountOf(evidence)
		if err != nil {
			t.Fatal(err)
		}
		calls, decisions := 0, 0
		for _, r := range w.Records {
			switch r.Kind {
			case record.KindToolReturned:
				if record.Read[record.Returned](r).Withheld == nil {
					calls++
				}
			case record.KindDecision:
				decisions++
			}
		}
		for _, e := range account.Entries {
			if e.Kind == record.KindToolCall && strings.HasPrefix(e.Title, "Called") {
				calls--
			} else if e.Kind == record.KindDecision && e.News {
				decisions--
			}
		}
		if calls != 0 || decisions != 0 {
			t.Fatalf("the account is out by %d calls and %d decisions", calls, decisions)
		}
	})
}

func TestEachKindOfRequestHasItsWords(t *testing.T) {
	for kind, want := range map[approval.Kind]string{
		approval.KindTool:    "starter approve q --as you@example.com; starter reject q --as you@example.com --reason 'why not'",
		approval.KindGate:    "starter approve q --as you@example.com; starter reject q --as you@example.com --reason 'why not'",
		approval.KindOutcome: "starter resolve q --as you@example.com --happened; starter resolve q --as you@example.com --not-happened",
	} {
		r := approval.Request{ID: "q", Kind: kind}
		if got := strings.Join(narrate.Starter("starter", r, false), "; "); got != want || narrate.QuestionOf(r).Prompt == "" {
			t.Errorf("%s: %s, %+v", kind, got, narrate.QuestionOf(r))
		}
	}
}
