package redact_test

import (
	"fmt"
	"log"

	"github.com/paraph-go/paraph/redact"
)

func ExampleScanner_Scan() {
	scanner, err := redact.NewScanner(redact.Options{Allow: []string{`help@example\.com`}})
	if err != nil {
		log.Fatal(err)
	}
	text := "ada@example.com told help@example.com about ORD-8830: password=hunter2"
	for _, s := range scanner.Scan(text) {
		fmt.Println(s.Kind, text[s.Start:s.End], redact.IsSecret(s.Kind))
	}
	// Output:
	// EMAIL ada@example.com false
	// PASSWORD hunter2 true
}
