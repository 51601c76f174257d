package sqlstore

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/ledger"
)

const claimerLedger = "SQLSTORE_TEST_CLAIMER"

func TestMain(m *testing.M) {
	if location := os.Getenv(claimerLedger); location != "" {
		fmt.Fprintln(os.Stderr, claimForever(location))
		os.Exit(1)
	}
	m.Run()
}

// claimForever waits for its input to close, then claims call after call of one run and prints those that it wins.
func claimForever(location string) error {
	ctx := context.Background()
	if _, err := io.ReadAll(os.Stdin); err != nil {
		return err
	}
	s, err := Open(ctx, location)
	if err != nil {
		return err
	}
	if _, err := s.Create(ctx, ledger.Run{ID: "r"}); err != nil {
		return err
	}
	h := &attest.Head{Run: "r"}
	for call := 0; ; call++ {
		claim, err := s.Claim(ctx, batch(h, "call", `1`, `2`), call)
		if err != nil {
			return err
		}
		if claim.First {
			fmt.Println(call)
		}
	}
}

// testKilledProcesses has real processes create one ledger and race for its calls, and kills them as they write.
func testKilledProcesses(t *testing.T, location string) {
	const processes, enough = 4, 200
	output, shared, err := os.Pipe()
	check(t, err)
	input, gate, err := os.Pipe()
	check(t, err)
	var claimers []*exec.Cmd
	for range processes {
		cmd := exec.CommandContext(t.Context(), os.Args[0])
		cmd.Env = append(os.Environ(), claimerLedger+"="+location)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = input, shared, shared
		check(t, cmd.Start())
		claimers = append(claimers, cmd)
	}
	for _, f := range []*os.File{shared, input, gate} {
		check(t, f.Close())
	}
	won := map[int]bool{}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		call, err := strconv.Atoi(lines.Text())
		if err != nil || won[call] {
			t.Fatalf("a failure, or a call won twice: %s", lines.Text())
		}
		if won[call] = true; len(won) == enough {
			for _, cmd := range claimers {
				check(t, cmd.Process.Kill())
				_ = cmd.Wait() // killed
			}
		}
	}
	check(t, output.Close())

	s := open(t, location)
	r, err := s.Run(t.Context(), "r")
	check(t, err)
	entries, err := s.Entries(t.Context(), "r", ledger.EntryFilter{Limit: int(r.Next)})
	check(t, err)
	if r.Next < 2*enough || r.Next%2 != 0 || int64(len(entries)) != r.Next {
		t.Fatalf("%d calls were won, the run counts %d records, and it has %d", len(won), r.Next, len(entries))
	}
	for call := range won {
		if _, found, err := s.Claimed(t.Context(), "r", call); err != nil || !found {
			t.Fatalf("the claim on call %d is lost (%v)", call, err)
		}
	}
}
