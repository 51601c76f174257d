package cluster

import (
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	sdkclient "go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"

	"github.com/paraph-go/paraph/internal/ground/yamljson"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/testpg"
)

const namespace = "team"

// A server is the temporal CLI's, with the dynamic configuration that the compose file ships.
type server struct {
	address string
	client  sdkclient.Client

	home    *e2etest.Home
	args    []string
	process *e2etest.Process
}

var sharedServer = e2etest.Shared(newServer)

func newServer(t testing.TB) *server {
	t.Helper()
	e2etest.Need(t, "temporal")
	s := &server{address: e2etest.FreeAddress(t), home: e2etest.NewHome(t)}
	_, port, _ := net.SplitHostPort(s.address)
	s.args = []string{
		"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--namespace", namespace,
		"--db-filename", s.home.File("temporal.db"), "--sqlite-pragma", "journal_mode=wal", "--log-level", "error",
	}
	file := filepath.Join(e2etest.Root(t), "deploy", "temporal", "dynamicconfig.yaml")
	text, err := os.ReadFile(file)
	e2etest.Must(t, err)
	text, err = yamljson.ToJSON(file, text)
	e2etest.Must(t, err)
	var config map[string][]struct{ Value json.RawMessage }
	e2etest.Must(t, json.Unmarshal(text, &config))
	for key, values := range config {
		s.args = append(s.args, "--dynamic-config-value", key+"="+string(values[0].Value))
	}
	s.client, err = sdkclient.NewLazyClient(sdkclient.Options{
		HostPort: s.address, Namespace: namespace, Logger: sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	e2etest.Must(t, err)
	t.Cleanup(s.client.Close)
	s.start(t)
	return s
}

func (s *server) start(t testing.TB) {
	t.Helper()
	s.process = s.home.Start(t, "temporal", s.args...)
	e2etest.Eventually(t, "the Temporal server", func() bool {
		if s.process.Exited() {
			t.Fatalf("the Temporal server ended: %v", s.process.Wait(t))
		}
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		_, err := s.client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: namespace})
		return err == nil
	})
}

// A cluster is one team's installation, on a task queue of its own.
type cluster struct {
	server   *server
	postgres *testpg.Server
	ledger   string
	shop     *e2etest.Tools
	// first is the home of the first worker, which makes the keys.
	first *e2etest.Home
	// laptop knows only where Temporal is.
	laptop *e2etest.Home
}

// newCluster shares its server with other tests, so run IDs must differ between them.
func newCluster(t *testing.T) *cluster {
	t.Helper()
	e2etest.Need(t, "temporal") // a shared fixture cannot skip for every test
	return clusterOn(t, sharedServer(t))
}

func clusterOn(t *testing.T, s *server) *cluster {
	t.Helper()
	c := &cluster{server: s, postgres: testpg.Start(t), shop: e2etest.NewTools(t)}
	c.ledger = c.postgres.URL(t)
	c.laptop = e2etest.NewHome(t, c.where(t)...)
	c.first = c.machine(t)
	return c
}

func (c *cluster) where(t *testing.T) []string {
	return []string{"TEMPORAL_ADDRESS=" + c.server.address, "TEMPORAL_NAMESPACE=" + namespace, "PARAPH_TASK_QUEUE=" + t.Name(), "PARAPH_APPROVERS=none"}
}

// machine has the graph and the ledger's URL, and no keys.
func (c *cluster) machine(t *testing.T) *e2etest.Home {
	t.Helper()
	return withPayment(t, e2etest.NewHome(t, c.where(t)...), c.shop).With("PARAPH_LEDGER=" + c.ledger)
}

// peer is a machine with the first one's keys.
func (c *cluster) peer(t *testing.T) *e2etest.Home {
	t.Helper()
	return c.machine(t).With("PARAPH_DATA_KEY="+filepath.Join(c.first.Path, "data.key"), "PARAPH_ATTESTOR_KEY="+filepath.Join(c.first.Path, "attestor.key"))
}

// signal approves a request with the temporal CLI, which needs no worker and no ledger.
func (c *cluster) signal(t *testing.T, run, request string) {
	t.Helper()
	payload := `{"request":` + strconv.Quote(request) + `,"decision":"approve","by":"alice@example.com"}`
	c.laptop.Run(t, "temporal", "workflow", "signal", "-w", run, "--name", "approval", "-i", payload).Want(t, 0)
}

// deafAddress hangs up on everyone.
func deafAddress(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	e2etest.Must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_ = conn.Close()
		}
	}()
	return l.Addr().String()
}
