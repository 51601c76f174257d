package attest_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/attest"
)

const vectorDir = "testdata/vectors"

var addVectors = flag.Bool("add-vectors", false, "write the vectors that the manifest lacks; those in it are frozen")

// A vector is an entry of the manifest.
type vector struct {
	File    string   `json:"file"`
	Keys    []string `json:"keys"`
	Verdict string   `json:"verdict"`
	Record  *int     `json:"record,omitempty"`
	Reason  string   `json:"reason,omitempty"`
}

func inVectors(name string) string { return filepath.Join(vectorDir, name) }

func manifest() (vectors []vector) {
	must(0, json.Unmarshal(must(os.ReadFile(inVectors("manifest.json"))), &vectors))
	return vectors
}

func TestVectors(t *testing.T) {
	vectors := manifest()
	for _, r := range recipes() {
		if slices.ContainsFunc(vectors, func(v vector) bool { return v.File == r.File }) {
			continue
		}
		if !*addVectors {
			t.Fatalf("%s is not in the manifest; run this test with -add-vectors", r.File)
		}
		vectors = append(vectors, r.vector)
		must(0, os.WriteFile(inVectors(r.File), r.capsule, 0o600))
		writeManifest(vectors)
	}
	for _, v := range vectors {
		var keys []ed25519.PublicKey
		for _, name := range v.Keys {
			keys = append(keys, must(attest.ParseKeys(must(os.ReadFile(inVectors(name)))))...)
		}
		e, err := attest.Open(bytes.NewReader(must(os.ReadFile(inVectors(v.File)))), keys...)
		record := -1
		if v.Record != nil {
			record = *v.Record
		}
		if got := verdict(e, err); got != v.Verdict || blamed(err) != record || !strings.Contains(fmt.Sprint(err), v.Reason) {
			t.Errorf("%s: got %s (%v), want %s, record %d, %q", v.File, got, err, v.Verdict, record, v.Reason)
		}
	}
}

func writeManifest(vectors []vector) {
	var lines []string
	for _, v := range vectors {
		lines = append(lines, string(must(json.Marshal(v))))
	}
	must(0, os.WriteFile(inVectors("manifest.json"), []byte("[\n"+strings.Join(lines, ",\n")+"\n]\n"), 0o600))
	for name, a := range map[string]*attest.Attestor{"first.pub": first, "second.pub": second} {
		must(0, os.WriteFile(inVectors(name), []byte(attest.FormatKey(a.PublicKey())+"\n"), 0o600))
	}
}

func TestWritingStillGivesTheFrozenBytes(t *testing.T) {
	for name, build := range everyEnding {
		if !bytes.Equal(build().bytes(), must(os.ReadFile(inVectors(name+".json")))) {
			t.Errorf("the %s capsule is no longer written as it was frozen", name)
		}
	}
}

func TestNodeCheckerAgreesOnTheVectors(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("node is not installed")
	}
	if err != nil {
		t.Fatal("CI must run the second checker:", err)
	}
	// The test cache watches only files that the test itself opens.
	const checker = "../checker/check.mjs"
	must(os.ReadFile(checker))

	exitCodes := map[string]int{"sealed": 0, "failed": 1, "unreadable": 2, "open": 3, "erased": 3}
	for _, v := range manifest() {
		t.Run(v.File, func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), node, checker, inVectors(v.File))
			for _, name := range v.Keys {
				cmd.Args = append(cmd.Args, inVectors(name))
			}
			var reason strings.Builder
			cmd.Stderr = &reason
			out, err := cmd.Output()
			if err != nil && !errors.As(err, new(*exec.ExitError)) {
				t.Fatal(err)
			}
			if code := cmd.ProcessState.ExitCode(); string(out) != v.Verdict+"\n" || code != exitCodes[v.Verdict] {
				t.Errorf("got %q, exit %d (%s), want %s", out, code, &reason, v.Verdict)
			}
		})
	}
}
