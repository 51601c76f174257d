// Command kyc onboards a customer without recording their passport number. It
// needs no API key, and plays the reviewer itself: one rejection, then approval.
//
//	go run ./examples/kyc
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/embedded"
)

func main() {
	if err := serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// serve keeps nothing. A real program keeps its home, and dials its own Temporal.
func serve(ctx context.Context) (err error) {
	app, err := newApp()
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "kyc")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	server, err := embedded.Start(ctx, embedded.Options{NoUI: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	service, err := paraph.Serve(ctx, server.Client(), app, paraph.Options{Home: home, Namespace: server.Namespace()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.Close()) }()
	return onboard(ctx, service, applicant{Name: "Ada Example", Passport: "X12345678"})
}

func onboard(ctx context.Context, service *paraph.Service, a applicant) error {
	c := service.Client()
	run, err := c.Start(ctx, paraph.Start{Graph: "kyc", Input: a, As: "signup-service"})
	if err != nil {
		return err
	}
	for _, d := range []approval.Decision{
		{Answer: approval.Reject, By: "reviewer", Reason: "Say where the funds come from."},
		{Answer: approval.Approve, By: "reviewer"},
	} {
		open, err := c.WaitPending(ctx, run)
		if err != nil {
			return err
		}
		if len(open) == 0 {
			break // the run has ended, and Wait says why
		}
		d.Request = open[0].ID
		fmt.Printf("asked:    %q\nanswered: %s\n", open[0].Subject, d.Answer)
		if err := c.Decide(ctx, d); err != nil {
			return err
		}
	}
	result, err := c.Wait(ctx, run)
	if err != nil {
		return err
	}
	fmt.Printf("%s, verified: %s\n", result.Status, result.Channels["verified"])
	return audit(ctx, service, run, a.Passport)
}

// audit checks the run's capsule as an auditor would, and looks in it for the passport.
func audit(ctx context.Context, service *paraph.Service, run, passport string) error {
	capsule, err := service.Client().Export(ctx, run)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if _, err := capsule.WriteTo(&file); err != nil {
		return err
	}
	evidence, err := attest.Open(bytes.NewReader(file.Bytes()), service.PublicKey())
	if err != nil {
		return err
	}
	fmt.Printf("capsule: %d records, signatures good, holds the passport: %t\n", len(evidence.Records), bytes.Contains(file.Bytes(), []byte(passport)))
	return nil
}
