package tool_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestPythonServerOnAnEarlySDK(t *testing.T) {
	command := []string{e2etest.Need(t, "python-mcp-early"), "testdata/early.py"}
	probe := exec.Command(command[0], command[1])
	probe.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"server/discover"}` + "\n")
	if out, err := probe.CombinedOutput(); err == nil || !strings.Contains(string(out), "server/discover") {
		t.Fatalf("the server got over a request before initialize, so this test proves nothing: %v: %.300s", err, out)
	}
	got, _ := newPool(t).Call(t.Context(), forRun(graph.MCP{Command: command}), "add", with(`{"a":2,"b":3}`))
	wantResult(t, got, "5", false)
}
