package attest_test

import (
	"crypto/ed25519"
	"fmt"
	"log"

	"github.com/paraph-go/paraph/attest"
)

func ExampleAttestor_Attest() {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		log.Fatal(err)
	}
	attestor, err := attest.NewAttestor(private)
	if err != nil {
		log.Fatal(err)
	}

	approval, _, err := attestor.Attest(nil, "run-1", map[string]string{"decision": "approve", "by": "alice"})
	if err != nil {
		log.Fatal(err)
	}
	rejection, _, err := attestor.Attest(&approval, "run-1", map[string]string{"decision": "reject", "by": "bob"})
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(attest.VerifyChain([]attest.Record{approval, rejection}, public))
	fmt.Println(attest.VerifyChain([]attest.Record{rejection}, public))
	// Output:
	// <nil>
	// record 0: it is numbered 1: a record was dropped, repeated or moved
}
