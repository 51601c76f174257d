//go:build unix

package runs

import (
	"syscall"
	"testing"
	"time"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func TestAModelCallOutlastsAStalledTemporal(t *testing.T) {
	t.Parallel()
	host, asked, answer := newSite(t).worker, make(chan struct{}, 9), make(chan struct{})
	r := (&site{Home: e2etest.NewHome(t, append(host.Env(), "PARAPH_TASK_QUEUE=stalled", "PARAPH_APPROVERS=none", "MODEL_KEY="+modelKey, "TOOL_TOKEN="+toolToken)...)}).newRun(t)
	r.model = modeltest.NewFunc(t, func(q modeltest.Request) modeltest.Reply {
		asked <- struct{}{}
		select {
		case <-answer:
		case <-q.Done:
		}
		return done
	})
	command := r.graph(agent)
	r.Worker(t, command[1])
	command[1] = r.id
	follower := r.Start(t, "starter", command...)
	e2etest.Eventually(t, "the model call", func() bool { return len(asked) > 0 })

	// The stall is the fault itself, and is longer than Temporal waits for a heartbeat.
	host.Signal(t, syscall.SIGSTOP)
	time.Sleep(7 * time.Second)
	host.Signal(t, syscall.SIGCONT)
	time.Sleep(3 * time.Second)
	close(answer)
	if follower.Wait(t).Want(t, 0); len(asked) != 1 {
		t.Errorf("the model was asked %d times", len(asked))
	}
}
