package safety_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func TestACustomerIsAnsweredByNameAndStaysOut(t *testing.T) {
	t.Parallel()
	const system = "You work for John Smith."
	graph := strings.Replace(agent("approval: never"), "agent: {", "agent: {system: "+system+", ", 1)
	s := open(t).sceneWith(t, graph, modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Reply {
		switch names := placeholder.All(r.Last().Content); r.Index {
		case 0:
			return calls(modeltest.Call{Name: "lookup", Args: "{}"})
		case 1:
			// The account is a number, and the tool takes a string.
			return calls(refund(names[0], 1), refund(fmt.Sprintf("Dear %s, John Smith agrees", names[1]), 2))
		}
		return done
	}))
	s.tools.Reply("/lookup", http.StatusOK, `{"account_number":43817206,"ref":"okonkwo/17"}`)
	s.start(record.Completed, "--set", "ticket=I am Marta Okonkwo, born 14 March 1981, of 27 Alder Road, Leeds LS6 2QT.")
	s.ends(record.Completed)

	holds(t, "the model's requests", s.seen(), system, "I am [PERSON_", "born [BIRTH_DATE_", "of [ADDRESS_")
	lacks(t, "the model's requests, the chain and history", strings.ToLower(s.seen()+s.chain()+s.history()), "marta", "okonkwo", "march 1981", "alder", "ls6 ", "43817206")
	var sent string
	for _, c := range s.tools.Calls("/refund") {
		sent += c.Body
	}
	holds(t, "the calls", sent, refundArgs("43817206", 1), refundArgs("Dear okonkwo, John Smith agrees", 2))
}
