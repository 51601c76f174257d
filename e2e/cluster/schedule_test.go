package cluster

import (
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

const greeting = "{name: greet, channels: {who: {type: string, required: true}, word: {type: string}}, start: say, nodes: {say: {set: {word: 'hello {{ who }}'}}}}"

// checkSchedules has the temporal command make a schedule that starts runs, and some whose starts are refused.
func checkSchedules(t *testing.T, h *e2etest.Home, w *e2etest.Worker) {
	schedule := func(args ...string) e2etest.Result {
		t.Helper()
		return h.Run(t, "temporal", append(append([]string{"schedule"}, args...), "--address", w.Address, "--namespace", w.Namespace)...).Want(t, 0)
	}
	create := func(id, input string) {
		t.Helper()
		schedule("create", "--schedule-id", id, "--interval", "1s", "--workflow-id", id, "--task-queue", "paraph", "--type", "paraph.run", "--input", input)
	}
	create("nightly", `{"graph": "greet", "startedBy": "schedule", "input": {"who": "you"}}`)
	var runs []struct{ Run, Status string }
	// A second run shows that the schedule has heard of the first one's end.
	e2etest.Eventually(t, "two runs", func() bool {
		h.Starter(t, "runs", "--json").Want(t, 0).JSON(t, &runs)
		return len(runs) >= 2 && runs[1].Status == "completed"
	})
	if id := runs[1].Run; !strings.HasPrefix(id, "nightly-20") || h.Show(t, id).Text(t, "word") != "hello you" {
		t.Errorf("the schedule started %+v", runs)
	}
	verifier(t, h)(runs[1].Run, 0)
	e2etest.Eventually(t, "the schedule is listed", func() bool { return strings.Contains(schedule("list").Stdout, "nightly") })
	schedule("toggle", "--schedule-id", "nightly", "--pause", "--reason", "enough")
	schedule("describe", "--schedule-id", "nightly").Want(t, 0, "enough")
	schedule("delete", "--schedule-id", "nightly")

	for id, c := range map[string]struct{ input, why string }{
		"lacking": {`{"graph": "greet", "startedBy": "schedule"}`, "who"},
		"unknown": {`{"graph": "gone", "startedBy": "schedule"}`, "no worker serves"},
		"garbled": {`"greet"`, "the workflow takes"},
	} {
		create(id, c.input)
		w.Await(t, `"run":"`+id+"-20")
		schedule("delete", "--schedule-id", id)
		for line := range strings.Lines(w.Stderr()) {
			if strings.Contains(line, `"run":"`+id) && (!strings.Contains(line, "a start was refused") || !strings.Contains(line, c.why)) {
				t.Errorf("the worker logged %s", line)
			}
		}
	}
}

func TestSchedulesOnTheEmbeddedServer(t *testing.T) {
	e2etest.Need(t, "temporal")
	h := e2etest.NewHome(t)
	checkSchedules(t, h, h.Worker(t, h.Write(t, "greet.yaml", greeting)))
}

func TestSchedulesOnACluster(t *testing.T) {
	e2etest.Need(t, "temporal")
	h := e2etest.NewHome(t, "TEMPORAL_ADDRESS="+sharedServer(t).address, "TEMPORAL_NAMESPACE="+namespace, "PARAPH_APPROVERS=none")
	checkSchedules(t, h, h.Worker(t, h.Write(t, "greet.yaml", greeting)))
}
