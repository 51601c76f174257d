package activities

import (
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/edge/mask"
)

func TestARunKeepsTheKindsThatItStartedWith(t *testing.T) {
	const text = "Ask Marta Okonkwo, of 27 Alder Road, at marta@example.com"
	d := newDesk(t, shop("approval: never"))
	masked := func() string {
		if err := d.runs.enter(d.ctx, d.run, d.scope); err != nil {
			t.Fatal(err)
		}
		return must(mask.In(d.ctx, d.run.Boundary, text, mask.Source{}))
	}
	admitted := d.scope.Redact
	d.scope.Redact.Personal = nil // as the first release admitted a run
	if got := masked(); !strings.HasPrefix(got, "Ask Marta Okonkwo, of 27 Alder Road, at [EMAIL_") {
		t.Errorf("a run of the first release has %q", got)
	}
	d.scope.Redact = admitted
	d.serve("redact: {personal: []}" + shop("approval: never"))
	if got := masked(); !strings.HasPrefix(got, "Ask [PERSON_") || !strings.Contains(got, "of [ADDRESS_") {
		t.Errorf("after its graph was changed, a run has %q", got)
	}
}
