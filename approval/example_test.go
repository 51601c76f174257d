package approval_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"log"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
)

// Approvals and their evidence, with no graph and no Temporal.
func Example() {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		log.Fatal(err)
	}
	attestor, err := attest.NewAttestor(private)
	if err != nil {
		log.Fatal(err)
	}

	var engine approval.Engine
	refund, err := engine.Request(approval.Request{Run: "run-1", Node: "refund", RequestedBy: "assistant", Subject: "Refund order 8830"})
	if err != nil {
		log.Fatal(err)
	}
	closure, err := engine.Request(approval.Request{Run: "run-1", Node: "close", RequestedBy: "assistant", Subject: "Close the account"})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range engine.Pending() {
		fmt.Println("pending:", r.Subject)
	}

	_, err = engine.Approve(refund.ID, "assistant")
	fmt.Println("self-approval refused:", errors.Is(err, approval.ErrSelfApproval))
	yes, err := engine.Approve(refund.ID, "alice@example.com")
	if err != nil {
		log.Fatal(err)
	}
	no, err := engine.Reject(closure.ID, "bob@example.com", "The customer did not ask for it.")
	if err != nil {
		log.Fatal(err)
	}
	_, err = engine.Approve(closure.ID, "alice@example.com")
	fmt.Println("second decision refused:", errors.Is(err, approval.ErrAlreadyResolved))
	fmt.Println("refund granted:", engine.Check(refund.ID) == nil)

	first, _, err := attestor.Attest(nil, "run-1", yes)
	if err != nil {
		log.Fatal(err)
	}
	second, _, err := attestor.Attest(&first, "run-1", no)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("chain verifies:", attest.VerifyChain([]attest.Record{first, second}, public) == nil)
	fmt.Println("without its first record:", attest.VerifyChain([]attest.Record{second}, public) == nil)

	// Output:
	// pending: Refund order 8830
	// pending: Close the account
	// self-approval refused: true
	// second decision refused: true
	// refund granted: true
	// chain verifies: true
	// without its first record: false
}
